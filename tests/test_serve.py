import os
import signal
import subprocess

import pandas as pd
import pytest
import yaml
from conftest import COMMAND, ROOT, SAMPLE_CORPUS, until
from test_faults import Trial

from wenyuan.cli.config import read_config
from wenyuan.records.errors import InputError


def test_the_shipped_deployments_name_real_flows_and_parameters():
    import inspect
    from importlib import import_module

    served = [(each.flow.replace(":", "."), each.parameters) for each in read_config(ROOT / "deployments/wenyuan.toml")]
    deployed = yaml.safe_load((ROOT / "deployments/prefect.yaml").read_text())["deployments"]
    deployed = [(each["entrypoint"].removeprefix("wenyuan.flows."), each["parameters"]) for each in deployed]
    assert [name for name, _ in served] == [name for name, _ in deployed]
    for name, parameters in served + deployed:
        module, function = name.split(".")
        inspect.signature(getattr(import_module(f"wenyuan.flows.{module}"), function).fn).bind(**parameters)
    assert all((ROOT / source).exists() for _, parameters in served for source in parameters.get("sources", ()))


@pytest.mark.parametrize(
    ("text", "cause"), [("[a", "TOML"), ("[a]", "kind"), ("[inbox]\ncron='* * * * *'\nevery=5", "both")]
)
def test_a_bad_config_is_refused(tmp_path, text, cause):
    (tmp_path / "a.toml").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_config(tmp_path / "a.toml")


def test_a_schedule_really_fires(tmp_path, served, prefect):
    config = (ROOT / "deployments/wenyuan.toml").read_text().replace('cron = "0 * * * *"', "every = 12")
    (tmp_path / "a.toml").write_text(
        config.replace("../data/sample-corpus", str(SAMPLE_CORPUS)).replace("../build/", "")
    )
    with subprocess.Popen([*COMMAND, "serve", tmp_path / "a.toml"], env=served) as serving:
        try:
            done = {"state": {"type": {"any_": ["COMPLETED"]}}}
            runs = until(
                lambda: prefect("/flow_runs/filter", flow_runs=done, deployments={"name": {"any_": ["news"]}}), 180
            )
        finally:
            serving.terminate()
    assert runs[0]["auto_scheduled"]
    assert len(pd.read_parquet(tmp_path / "archive" / "documents")) == 40
    deployments = {each["name"]: each for each in prefect("/deployments/filter")}
    assert set(deployments) == {"news", "train", "inbox", "library", "reprocess"}
    for deployment in deployments.values():
        assert deployment["global_concurrency_limit"]["limit"] == 1
        assert all(each["description"] for each in deployment["parameter_openapi_schema"]["properties"].values())


def test_a_killed_serve_is_taken_up_again_and_an_inbox_gives_way(tmp_path, served, prefect):
    trial = Trial(tmp_path, served)
    tables = {"shelf": 'kind = "digitize"\nworkers = 1', "tray": 'kind = "inbox"'}
    common = f'sources = ["{trial.book}"]\narchive = "archive"'
    (tmp_path / "a.toml").write_text("\n".join(f"[{name}]\n{own}\n{common}" for name, own in tables.items()))

    def serve():
        return subprocess.Popen([*COMMAND, "serve", tmp_path / "a.toml"], env=trial.env, start_new_session=True)

    def start(name):
        (deployment,) = until(lambda: prefect("/deployments/filter", deployments={"name": {"any_": [name]}}))
        return prefect(f"/deployments/{deployment['id']}/create_flow_run")["id"]

    def ending(run):
        states = {"type": {"any_": ["COMPLETED", "FAILED", "CRASHED", "CANCELLED"]}}
        ended = until(lambda: prefect("/flow_runs/filter", flow_runs={"id": {"any_": [run]}, "state": states}), 180)
        return ended[0]["state_name"]

    (tmp_path / "hold").touch()
    try:
        serve()
        lost = start("shelf")
        until(lambda: any(tmp_path.glob("holding-*")), 180)
        assert ending(start("tray")) == "Skipped"
        for process in trial.processes():
            process.kill()
        for marker in tmp_path.glob("holding-*"):
            marker.unlink()
        serving = serve()
        assert ending(lost) == "Crashed"
        stopped = start("shelf")
        until(lambda: any(tmp_path.glob("holding-*")), 180)
        os.killpg(serving.pid, signal.SIGINT)
        serving.wait(120)
        assert ending(stopped) == "Cancelled"
        trial.release()
        serve()
        assert ending(start("shelf")) == "Completed"
    finally:
        for process in trial.processes():
            process.kill()
    assert len(pd.read_parquet(trial.archive / "pages")) == 4

import subprocess

import pandas as pd
import pytest
import yaml
from conftest import COMMAND, ROOT, SAMPLE_CORPUS
from test_faults import until

from wenyuan.cli.config import read_config
from wenyuan.errors import InputError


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
    assert set(deployments) == {"news", "inbox", "library", "reprocess"}
    for deployment in deployments.values():
        assert deployment["global_concurrency_limit"]["limit"] == 1
        assert all(each["description"] for each in deployment["parameter_openapi_schema"]["properties"].values())

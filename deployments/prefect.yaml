# For your own server and work pool. With Wenyuan installed where the worker runs:
#   prefect work-pool create wenyuan --type process
#   prefect deploy --all --prefect-file deployments/prefect.yaml
#   prefect worker start --pool wenyuan
# The paths are those of the worker's machine.
name: wenyuan

pull:
  - prefect.deployments.steps.set_working_directory:
      directory: /srv/wenyuan

definitions:
  alone: &alone
    work_pool:
      name: wenyuan
    concurrency_limit:
      limit: 1
      collision_strategy: CANCEL_NEW

deployments:
  - <<: *alone
    name: news
    entrypoint: wenyuan.flows.corpus.ingest_corpus
    parameters: { sources: [/srv/wenyuan/texts], archive: /srv/wenyuan/archive }
    schedules: [{ cron: "0 * * * *" }]

  - <<: *alone
    name: train
    entrypoint: wenyuan.flows.corpus.retrain_corpus
    parameters: { archive: /srv/wenyuan/archive, model: /srv/wenyuan/news.model }
    schedules: [{ cron: "30 2 * * *" }]

  - <<: *alone
    name: inbox
    entrypoint: wenyuan.flows.digitize.digitize
    parameters: { sources: [/srv/wenyuan/inbox], archive: /srv/wenyuan/archive, settle: 60 }
    schedules: [{ interval: 600 }]

  - <<: *alone
    name: library
    entrypoint: wenyuan.flows.digitize.digitize
    parameters: { sources: [/srv/wenyuan/scans], archive: /srv/wenyuan/archive }

  - <<: *alone
    name: reprocess
    entrypoint: wenyuan.flows.digitize.reprocess
    parameters: { archive: /srv/wenyuan/archive }

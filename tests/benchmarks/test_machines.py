from nlprepro.benchmarks.experiment import Experiment, Records
from nlprepro.benchmarks.machines import machines
from nlprepro.tests.made_up_runs import made_up

OLD = {"processor": "Old", "threads": 2, "native_bf16": False}
NEW = {"processor": "New", "threads": 4, "native_bf16": True}


def said_of(folder, environments):
    records, experiments = Records(folder), []
    for name, environment in environments.items():
        experiments.append(Experiment(f"textgcn/{name}", made_up, "mr"))
        record = made_up("mr", 0)
        record.environment = environment
        records.write(experiments[-1], record)
    return machines(experiments, records)


def test_one_machine_is_named_once(tmp_path):
    assert said_of(tmp_path, {"speed/a": NEW, "speed/b": NEW, "accuracy": OLD}) == [
        "Measured on New, with 4 threads."
    ]


def test_each_of_several_machines_names_its_timings(tmp_path):
    assert said_of(tmp_path, {"speed/c": NEW, "speed/b": OLD, "speed/a": NEW}) == [
        "Measured on New, with 4 threads: a, c.",
        "Measured on Old without bf16, with 2 threads: b.",
    ]


def test_other_runs_on_a_gpu_are_counted(tmp_path):
    assert said_of(tmp_path, {"a": NEW | {"gpu": "G"}, "b": NEW}) == [
        "Runs made on a GPU (G): 1 of 2."
    ]

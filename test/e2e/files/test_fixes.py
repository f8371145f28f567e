"""Each fix, applied to its file as a user would, gives the meant devices and no finding."""

import re

import pytest

from e2e.cli.doctoring import doctor, physical

SH = "#!/bin/bash\n"
JOB = SH + "#SBATCH --gres=gpu:2\n"
UNIT = "[Service]\n%s\nExecStart=/app\n"
SERVICE = "services:\n  app:\n    environment:\n      %s\n"
POD = "kind: Pod\nspec:\n  containers:\n  - name: a\n    env:\n    %s\n"

# What stands between « and » is what a fix for that line replaces or removes.
FAULTS = [
    ("job.sh", "python t.py; «export @=3»", "mask-unused", [3]),
    ("job.sh", "python t.py\n«export @=3»", "mask-unused", [3]),
    ("job.sh", "«python t.py @=3»", "mask-unused", [3]),
    ("job.sh", "«./app @=3 --fast»", "mask-unused", [3]),
    ("job.sh", "«@=3» cd /tmp && python t.py", "mask-unused", [3]),
    ("job.sh", "(cd a; «export @=3»); python t.py", "mask-unused", [3]),
    ("job.sh", "«nohup @=3 python t.py» &", "mask-unused", [3]),
    ("job.sh", "«srun -n 1 @=3 python t.py»", "mask-unused", [3]),
    ("job.sh", "sudo «python t.py @=3»", "mask-unused", [3]),
    ("job.sh", SH + "«@=3»\npython t.py", "not-exported", [3]),
    ("job.sh", "export @=3; «env -i python t.py»", "mask-lost", [3]),
    ("job.sh", "export @=3; «sudo -u me python t.py»", "mask-lost", [3]),
    ("job.sh", "@=3 «sudo bash -c 'cd a && ./app'»", "mask-lost", [3]),
    ("job.sh", "export @=3; «ssh -p 22 node 'cd a && ./app'»", "mask-lost", [3]),
    ("job.sh", "export @=3; «docker run --gpus all img»", "mask-lost", [3]),
    ("job.sh", "export @=3; sudo «docker run -it --gpus=all img python»", "mask-lost", [3]),
    ("job.sh", "export @=3; «apptainer exec --nv --cleanenv a.sif ./app»", "mask-lost", [3]),
    ("job.sh", "export @=3; «singularity run -e a.sif»", "mask-lost", [3]),
    ("job.sh", "export @=3; «srun --export=NONE ./app»", "mask-lost", [3]),
    ("job.sh", "«export @=0»\nmkdir out\nexport @=1\n./app", "mask-overridden", [1]),
    ("job.sh", "«export @=0, 1»\n./app", "file-syntax", [0, 1]),
    ("job.sh", "«@=0 1» ./app", "file-syntax", [0, 1]),
    ("job.sh", "«set @=1»\n./app", "file-syntax", [1]),
    ("job.sh", "«@ = 1»\n./app", "file-syntax", [1]),
    ("job.sh", "«@=3 &» python t.py", "mask-unused", [3]),
    ("job.sh", "«@=3 \\ »\npython t.py", "mask-unused", [3]),
    ("job.sh", "export @=3; «»ssh node <<E\n./app\nE", "mask-lost", [3]),
    ("job.sh", "export @=3; «»sudo -s <<E\n./app\nE", "mask-lost", [3]),
    ("job.sh", "docker run --gpus all img «./app @=3»", "mask-unused", [3]),
    ("job.sh", "«export @ = 1»\n./app", "file-syntax", [1]),
    ("job.sh", "srun --export=ALL«,@=0,1» ./app", "file-syntax", [0, 1]),
    ("job.sh", "docker run --gpus '\"device=2,3\"' -e «@=3» img", "mask-out-of-range", [1]),
    ("job.sh", JOB + "«export @=0,1»\nsrun ./app", "job-mask-replaced", None),
    ("job.sh", JOB + "«export @=$SLURM_LOCALID»\nsrun -n 2 ./app", "early-expansion", None),
    ("job.sh", "mpirun -np 2 «-x @=$OMPI_COMM_WORLD_LOCAL_RANK» ./app", "early-expansion", None),
    (".env", "«@=0»\n@=1", "mask-overridden", [1]),
    ("a.service", "«Environment=@=3»\n" + UNIT % "", "file-syntax", [3]),
    ("a.service", UNIT % "«Environment=@=0\\,1»", "file-syntax", [0, 1]),
    ("a.service", UNIT % "«Environment=@=0, 1»", "file-syntax", [0, 1]),
    ("a.service", UNIT % "«@=1»", "file-syntax", [1]),
    ("a.service", UNIT % "«Environment=@=0»\nEnvironment=@=1", "mask-overridden", [1]),
    ("a.service", "[Service]\nExecStart=«@=1 /app»", "mask-unused", [1]),
    ("Dockerfile", "FROM a\n«ARG @=1»\nCMD app", "not-exported", [1]),
    ("Dockerfile", "FROM a\n«RUN export @=1»\nCMD app", "not-exported", [1]),
    ("Dockerfile", "FROM a\n«ENV @=1 # one»", "file-syntax", [1]),
    ("Dockerfile", "FROM a\n«ENV @=0»\nENV @=1", "mask-overridden", [1]),
    ("Dockerfile", "FROM a\n«ENV NVIDIA_VISIBLE_DEVICES=0,8»", "mask-out-of-range", [0, 1]),
    ("c.yaml", SERVICE % '«@: "2"»\n    devices: [nvidia.com/gpu=2]', "mask-out-of-range", [0]),
    ("c.yaml", SERVICE % "«@: [0, 1]»", "file-syntax", [0, 1]),
    ("c.yaml", SERVICE % "«- @: '1'»", "file-syntax", [1]),
    ("c.yaml", SERVICE % "«- @=0»\n      - @=1", "mask-overridden", [1]),
    ("pod.yaml", POD % "«- {name: @, value: 1}»", "file-syntax", [1]),
    ("launch.json", '{"configurations": [{"env": {«"@": 1»}}]}', "file-syntax", [1]),
]

# For each format: its name, what goes around the variables, and one variable.
FORMATS = [
    ("job.sh", SH + "%s\n./app\n", "«export %s='%s'»", "\n"),
    ("prefix.sh", SH + "%s ./app\n", "«%s='%s'»", " \\\n"),
    (".env", "%s\n", "«%s=%s»", "\n"),
    ("a.service", UNIT, '«Environment="%s=%s"»', "\n"),
    ("Dockerfile", "FROM a\n%s\n", '«ENV %s="%s"»', "\n"),
    ("map.yaml", SERVICE, '«%s: "%s"»', "\n      "),
    ("list.yaml", SERVICE, "«- %s=%s»", "\n      "),
    ("pod.yaml", POD, '«- {name: %s, value: "%s"}»', "\n    "),
    ("launch.json", '{"configurations": [{"env": {\n%s\n}}]}', '«"%s": "%s"»,', "\n"),
]
VALUES = [
    ("nvidia", "CUDA_VISIBLE_DEVICES=4-6", [4, 5, 6]),
    ("nvidia", "CUDA_VISIBLE_DEVICES=1,1,2", [1, 2]),
    ("nvidia", "CUDA_VISIBLE_DEVICE=3", [3]),
    ("amd", "ROCR_VISIBLE_DEVICES=2,3 HIP_VISIBLE_DEVICES=2,3", [2, 3]),
    ("amd", "HIP_VISIBLE_DEVICES=1 CUDA_VISIBLE_DEVICES=2", [1]),
    ("ascend", "ASCEND_RT_VISIBLE_DEVICES=3,1 NPU_VISIBLE_DEVICES=3,1", [1, 3]),
    ("ascend", "NPU_VISIBLE_DEVICES=2-3", [2, 3]),
    ("ascend", "ASCEND_RT_VISIBLE_DEVICES=2-3 NPU_VISIBLE_DEVICES=2-3", [2, 3]),
    ("cambricon", "MLU_VISIBLE_DEVICES=2-3 CN_VISIBLE_DEVICES=2-3", [2, 3]),
]


def apply(text, finding, between):
    """Follows the words of a fix. Each of its parts is for one line."""
    lines = text.split("\n")
    at = finding["line"] - 1
    added = []
    for part in re.split(r"(?<!\\); ", finding["fix"]):
        where, _, new = part.partition(": ")
        if match := re.fullmatch(r"remove \w+ from line (\d+)", part):
            lines[int(match[1]) - 1] = re.sub("«.*»,?", "«»", lines[int(match[1]) - 1])
        elif match := re.fullmatch(r"on line (\d+)", where):
            lines[int(match[1]) - 1] = replace(lines[int(match[1]) - 1], new)
        elif match := re.fullmatch(r"above line (\d+)", where):
            lines[int(match[1]) - 1] = f"{new}\n{lines[int(match[1]) - 1]}"
        elif match := re.fullmatch(r"in front of (\S+) on line (\d+)", where):
            lines[int(match[2]) - 1] = lines[int(match[2]) - 1].replace(
                match[1], f"{new} {match[1]}"
            )
        elif where == "above the command":
            lines[at] = f"{new}\n{lines[at]}"
        elif where == "under [Service]":
            lines[lines.index("[Service]")] += f"\n{new}"
        elif where == "add":
            added.append(new)
        else:
            added.append(part)
            lines[at] = replace(lines[at], "")
    if added:
        added = [f"{each}," if each.startswith('"') else each for each in added]
        new = between.join(added if "«»" in lines[at] else [*added, ""])
        lines[at] = lines[at].replace("«»,", "«»").replace("«", f"{new}«", 1)
    return "\n".join(lines)


def replace(line, new):
    assert "«" in line, f"the fix {new!r} is not for the line {line!r}"
    return re.sub("«.*»", lambda _: f"«{new}»", line)


def examine(folder, name, text, vendor):
    (folder / name).write_text(re.sub("[«»]", "", text))
    return doctor("--assume", f"{vendor}:8", name, cwd=folder)


def check_fixed(folder, name, text, vendor, finding, meant, between="\n"):
    text = apply(text, finding, between)
    fixed = examine(folder, name, text, vendor)
    assert fixed.codes == [], text
    assert (fixed["devices"] and physical(fixed["devices"])) == meant, text


@pytest.mark.parametrize(("name", "text", "code", "meant"), FAULTS)
def test_a_mistake_in_a_file_has_one_finding_and_a_fix_that_works(
    tmp_path, name, text, code, meant
):
    text = text.replace("@", "CUDA_VISIBLE_DEVICES") + "\n"
    (finding,) = examine(tmp_path, name, text, "nvidia")["findings"]
    assert (finding["code"], finding["line"]) == (code, text.partition("«")[0].count("\n") + 1)
    check_fixed(tmp_path, name, text, "nvidia", finding, meant)


@pytest.mark.parametrize(("vendor", "variables", "meant"), VALUES)
def test_a_fix_of_the_core_works_in_each_format(tmp_path, vendor, variables, meant):
    for name, frame, form, between in FORMATS:
        text = frame % between.join(form % tuple(each.split("=")) for each in variables.split())
        findings = examine(tmp_path, name, text, vendor)["findings"]
        check_fixed(tmp_path, name, text, vendor, findings[0], meant, between)


@pytest.mark.parametrize(
    ("text", "devices"),
    [
        ("export @=3; python t.py", [3]),
        ("cd /tmp && @=3 nohup python t.py --out=a &", [3]),
        ("export @=3; sudo -E python t.py", [3]),
        ("export @=3; sudo --preserve-env=@ python t.py", [3]),
        ("export @=3; sudo nvidia-smi -pm 1; sudo apt install a; python t.py", [3]),
        ("export @=3; docker run --gpus all -e @ img", [3]),
        ("export @=3; docker run redis", None),
        ("export @=3; mpirun --host a,b -x @ ./app", [3]),
        ("export @=3; [[ $1 == ']' ]] && ./app", [3]),
        ("export @=3; docker run --gpus device=3 img", [0]),
        ("export @=3; apptainer exec --nv a.sif ./app", [3]),
        ("export APPTAINERENV_@=3; apptainer exec -e a.sif ./app", [3]),
        ("export @=1; export @=$@,2; ./app", [1, 2]),
        ("export @=3; module load a; . venv/bin/activate; conda activate a; ./app", [3]),
        ("#SBATCH --gres=gpu:8\nexport @=3; ./app", [3]),
        ("#SBATCH --gres=gpu:4,nvme:1\nsrun ./app", None),
        ("#SBATCH --gres=gpu:2\nunset @\n./app", None),
        ("cd a\n#SBATCH --gres=gpu:1\nexport @=3; ./app", [3]),
        ("srun bash -c '@=$SLURM_LOCALID ./app'", None),
    ],
)
def test_the_nearest_correct_script_has_no_finding(tmp_path, text, devices):
    report = examine(tmp_path, "job.sh", text.replace("@", "CUDA_VISIBLE_DEVICES"), "nvidia")
    assert (report.codes, report["devices"] and report.devices) == ([], devices)


@pytest.mark.parametrize(
    "request_line",
    [
        *("#SBATCH --gres gpu:a100:2", "#SBATCH --gres=nvme:1,gpu", "#SBATCH --gpus=2"),
        *("#SBATCH -G2", "#SBATCH -N 1 --gpus-per-task 1", "#SBATCH --gpus-per-node=v100:2"),
        *("#PBS -l select=1:ngpus=2", '#BSUB -gpu "num=2"', "#$ -l gpu=2"),
    ],
)
def test_a_job_s_mask_is_the_scheduler_s_however_it_asks(tmp_path, request_line):
    text = f"{SH}{request_line}\nCUDA_VISIBLE_DEVICES=0,1\n./app\n"
    assert examine(tmp_path, "job.sh", text, "nvidia").codes == ["job-mask-replaced"]


def test_a_fix_keeps_its_warning():
    (plain,) = doctor("--assume", "nvidia:1", env={"CUDA_VISIBLE_DEVICES": "3"})["findings"]
    text = SERVICE % 'CUDA_VISIBLE_DEVICES: "3"'
    (located,) = doctor("--assume", "nvidia:1", "-", stdin=text)["findings"]
    assert plain["fix"].split("  # ")[1] in located["message"]

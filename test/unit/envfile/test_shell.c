#include "reading.h"

#define SH "#!/bin/bash\n"

Test(shell, a_script_is_known_by_what_it_holds)
{
    static const struct row rows[] = {
        {"@=0 python3 train.py", "1:0"},
        {"@=0,1 ./app", "1:0,1"},
        {"@= app", "1:"},
        {"A=1 @=1", "1:1?"},
        {"@=0 \\\n  app", "1:0"},
        {"A=1 \\\n@=0 \\\napp", "2:0"},
        {"echo $@", "none"},
        {"cd /work\nexport @=2\napp", "2:2"},
        {"#SBATCH -N 1\nexport @=2", "2:2"},
        {"launch --fast @=3 app", "~1 unread:1"},
    };
    expect_rows("shell script", rows, LENGTH(rows));
}

Test(shell, each_command_with_a_mask_of_its_own_is_an_environment)
{
    static const struct row rows[] = {
        {SH "@=0 a &\n@=1 b &\nwait", "2:0 | 3:1"},
        {SH "export @=0\na\nb\nexport @=1\nc", "2:0 | 5:1"},
        {SH "export @=0\nmkdir out\nexport @=1\na", "4:1 !mask-overridden:2"},
        {SH "prepare\nexport @=1\na", "none | 3:1"},
        {SH "export @=0\n@=1 a\nb", "3:1 | 2:0"},
        {SH "export @=0\na\nunset @ 2>/dev/null\nb", "2:0 | 4:-"},
        {SH "export @=0\n(export @=1; a)\nb", "3:1 | 2:0"},
        {SH "@=2 OUT=$(stamp) a $(other)", "~2 | none | 2:2"},
        {SH "OUT=$(@=2 a) NEXT=`@=3 b`", "2:2 | 2:3 ~2"},
        {SH "a | @=2 b >log 2>&1", "none | 2:2"},
        {SH "nohup env -i A=1 @=2 a &", "2:2"},
        {SH "export @=1\nenv -u @ a", "3:-"},
        {SH "mpirun -x @=1 a\nmpiexec -genv @ 2 a", "2:1 | 3:2"},
        {SH "srun --export=ALL,@=1,A=b a", "2:1"},
        {SH "export APPTAINERENV_@=1\napptainer exec i a",
         "2:APPTAINERENV_HIP_VISIBLE_DEVICES=1 2:1"},
        {SH "export ROCR_VISIBLE_DEVICES=1\ndocker run --gpus '\"device=2,3\"' -e @=2,3 i",
         "[2] 3:2,3"},
        {SH "export @=1\ndocker run --gpus all -e @ i", "2:1"},
        {"#!/bin/tcsh\nsetenv @ 1\na", "2:1"},
    };
    expect_rows("shell script", rows, LENGTH(rows));
}

Test(shell, a_value_is_worked_out_where_the_file_tells_it)
{
    static const struct row rows[] = {
        {SH "G=2\nexport @=\"$G,${G}1\"", "3:2,21"},
        {SH "G=2 @=$G a", "2:2"},
        {SH "export @='$G'", "2:$G"},
        {SH "export @=\"0,\\\n1\"", "2:0,1"},
        {SH "export @=${G:-0,1}", "2:0,1?"},
        {SH "G=${1:-\"3\"}\n@=$G a", "3:3?"},
        {SH ": ${G:=3}\n@=$G a", "3:3?"},
        {SH "G=\nexport @=${G:-4}", "3:4"},
        {SH "export @=$SLURM_LOCALID", "2:?"},
        {SH "export @=$(touch ran)", "2:?"},
        {SH "export @=$((1 + (2 << 1)))\n@=1 a", "3:1 !mask-overridden:2"},
        {SH "G=1,2\nexport @=${G%,*}", "3:?"},
        {SH "G=1\nG+=,2\nexport @=$G", "4:?"},
        {SH "G=1\nread G\nexport @=$G", "4:?"},
        {SH "G=(1 2)\nexport @=${G[0]}", "3:?"},
        {SH "export @", "2:?"},
        {SH "seq 4 | xargs -I{} env @={} a", "2:?"},
        {SH "export @={{gpu}}", "2:?"},
        {SH "visshim run --visible 0 -- a", "~2"},
        {SH "OLD=$@\nexport @=1\na\nexport @=$OLD", "3:1"},
        {SH "export @=0,1\nN=$(echo $@ | wc -c)\nexport @=2\na", "4:2"},
    };
    expect_rows("shell script", rows, LENGTH(rows));
}

Test(shell, each_branch_is_checked_and_what_follows_is_unknown)
{
    static const struct row rows[] = {
        {SH "if t; then\nexport @=0\nelse\nexport @=1\nfi\na", "none | 3:0 ~3 | 5:1 ~5 | 5:?"},
        {SH "case $1 in\na|b) export @=0;;\n(*) export @=1 ;;\nesac", "3:0 ~3 | 4:1 ~4 | 4:?"},
        {SH "[ -z \"$X\" ] && export @=0\na", "2:0 ~2 | 2:?"},
        {SH "[[ $X > 1 && -n $Y ]] || export @=0\na", "2:0 ~2 | 2:?"},
        {SH "cd x && export @=0\na", "2:0 ~2 | 2:?"},
        {SH "export @=0\nif t; then b; fi\na", "2:0"},
        {SH "G=0\nif t; then G=1; fi\n@=$G a", "none | 4:?"},
        {SH "i=0\nfor i in 1 2; do @=$i a; done", "3:?"},
        {SH "for ((i = 0; i < 2; i++)); do @=$i a; done", "2:?"},
        {SH "G=0\nwhile t; do\n@=$G a\nG=$((G + 1))\ndone", "none | 4:?"},
        {SH "G=3\necho G=$G\nfor s in 1 2; do @=$G a; done", "4:3"},
        {SH "run() {\nlocal g=$1\n@=$g a\n}\nrun 0", "4:?"},
        {SH "function pin { export @=0; }\nexport @=1\npin\na", "2:0 ~2 | 2:?"},
        {SH "X=$(case $1 in a) echo 1;; esac)\n@=1 a", "3:1"},
    };
    expect_rows("shell script", rows, LENGTH(rows));
}

Test(shell, text_within_a_script_is_read_by_its_own_rules)
{
    static const struct row rows[] = {
        {SH "cat <<EOF >pin\n#!/bin/sh\nexport @=\\$SLURM_LOCALID\nexec \\$*\nEOF\n@=1 a",
         "4:? ~5 | 7:1"},
        {SH "G=2\nsbatch <<-EOF\n\t#!/bin/sh\n\t@=$G a\n\tEOF", "~3"},
        {SH "G=2\nbash <<'EOF'\n#!/bin/sh\n@=$G a\nEOF", "5:?"},
        {SH "tee unit <<EOF\n[Service]\nEnvironment=\"@=3\"\nEOF", "~4 unread:4"},
        {SH "kubectl apply -f - <<EOF\ncontainers:\n- env:\n  - name: @\n    value: \"$G\"\nEOF",
         "~2"},
        {SH "cat <<EOF\nIt's used as: @=x a\nEOF\n@=1 a", "5:1"},
        {SH "cat >&2 <<EOF\n@=x a\nEOF\n@=1 a", "5:1"},
        {SH "cat <<EOF >>run.sh\n@=x a\nEOF\n@=1 a", "~3 | 5:1 unread:3"},
        {SH "cat <<EOF | sh\n@=x a\nEOF", "~3 | ~2 unread:3"},
        {SH "srun bash -c \"\n  cd x\n  @=2 a\n\"", "4:2"},
        {SH "echo \"@=2 python a\" | at now", "~2"},
        {SH "log_run env @=2 a", "~2 unread:2"},
        {SH "docker run -e=@=2 i", "2:2"},
        {SH "sbatch --wrap='@=2 a'", "~2 unread:2"},
        {SH "C=\"@=2 a\"\neval $C", "3:2"},
        {SH "C=(env\n  @=2 # one\n  a)", "~3 unread:3"},
        {SH "echo 'export @=2' >>~/.bashrc", "none"},
        {SH "export @=1\nNOTE='one\ntwo'\necho \"x\n@=0\"\na", "2:1"},
        {SH "echo \"@=$@\" | tee log\nlog_info \"Using @=0.\"\nenv | grep @", "~3 unread:3"},
        {SH "# export @=0\na # @=1", "none"},
    };
    expect_rows("shell script", rows, LENGTH(rows));
}

Test(shell, a_mask_that_no_program_gets_is_a_fault)
{
    static const struct row rows[] = {
        {SH "@=1\necho $@\na", "!not-exported:2"},
        {SH "@=1\na\nexport @", "!not-exported:2"},
        {SH "@=1 && a", "!not-exported:2"},
        {SH "@=1 \\\nB=2\na", "!not-exported:2"},
        {SH "for i in 0 1; do\n@=$i\na &\ndone", "!not-exported:3"},
        {SH "if [ $X ]; then @=0; else\n@=1\nfi\na", "!not-exported:3"},
        {SH "f() {\nlocal @=3\na\n}\nf\nb", "!not-exported:3"},
        {SH "if [ $X ]; then @=0; fi\nexport @\na", "2:?"},
        {SH "if [ $X ]; then @=0; fi\nb\nexport @=$@\na", "none | 4:?"},
        {SH "if [ $X ]; then @=0; fi\na --gpu $@", "none"},
        {SH "@=2,3\nN=$(echo $@ | tr , ' ' | wc -w)\na -n $N", "!not-exported:2"},
        {SH "export @=2,3\nN=$(echo $@ | tr , ' ' | wc -w)\na -n $N", "2:2,3"},
        {SH "@=2,3\n@=$(echo $@ | cut -d, -f1) a", "3:?"},
        {SH "export @=2\na\nexit 0\nsudo a", "2:2"},
        {SH "exit() { :; }\nexport @=2\na", "3:2"},
        {SH "export @=2\n[ $X ] || exit\nif b; then exit; fi\n(exit)\nsudo a",
         "2:2 | !mask-lost:6"},
        {SH "@=1 strace -f a\n@=2 setsid -f a", "2:1 | 3:2"},
        {SH "export @=3\nsudo nvidia-persistenced\na", "2:3"},
        {SH "export @=3\na\nsudo shutdown -h now", "2:3"},
        {SH "@=1\nexport @\na", "2:1"},
        {SH "set -a\n@=1\na", "3:1"},
        {SH "export @=0\n@=1\na", "3:1 !mask-overridden:2"},
        {SH "declare -x @=1\na", "2:1"},
        {SH "@=1\n@=$@ a", "3:1"},
        {SH "@=1\na --gpu $@", "none"},
        {SH "@=1", "2:1?"},
        {SH "#SBATCH --gres=gpu:a100:2\n@=1\na", "[job 2] 3:1"},
        {SH "export @=0, 1 A=1", "2:0, !file-syntax:2"},
        {SH "@=0 1 2 a", "2:0 !file-syntax:2"},
        {SH "export @ = 0,1", "2:- !file-syntax:2"},
        {SH "#SBATCH --export=ALL,@=0,1\na", "2:0 !file-syntax:2"},
    };
    expect_rows("shell script", rows, LENGTH(rows));
}

Test(shell, a_wrapper_that_may_drop_the_mask_leaves_the_devices_open)
{
    static const struct row rows[] = {
        {SH "export @=1 APPTAINER_CLEANENV=1\napptainer exec i a", "2:1 ~3"},
        {SH "export @=1\napptainer instance start -e i a", "2:1 ~3"},
        {SH "#SBATCH --export=NONE\nexport @=1\nsrun a", "3:1 ~4"},
        {SH "#SBATCH --export=NONE\nexport @=1\nunset SLURM_EXPORT_ENV\nsrun a", "3:1"},
        {SH "export @=1\nsystemctl restart a", "2:1 ~3"},
        {SH "export @=1\nalias a='sudo a'\na", "2:1 ~4 | 2:1 ~4"},
        {SH "export @=1\nalias b='sudo b'\na", "2:1"},
        {SH "export @=1\nnsys profile --inherit-environment=false a", "2:1 ~3"},
        {SH "export @=1\nreadonly @\na", "2:1"},
        {SH "export @=1\nreadonly @\n@=2\na", "4:? ~4 unread:4"},
        {SH "export @=1\nflock lock -c 'sudo a'", "2:1 ~3"},
        {SH "export @=1\nenv -S 'sudo a'", "2:1 ~3"},
        {SH "export @=1\nssh node <job.sh", "~3"},
        {SH "docker run --gpus device=2,3 i", "[2] ~2"},
        {SH "docker run --gpus 0,1 i", "~2"},
        {SH "docker run --gpus 0 i", "~2"},
        {SH "#SBATCH --gres=gpu:2\nsrun --gres=none a", "~3"},
        {SH "#SBATCH --gres=gpu:2\nsrun --gpus=0 a", "~3"},
        {SH "#SBATCH --gres=gpu:2\nsrun --gres=nvme:1 a", "[job 2]"},
        {SH "docker run --gpus 2 i", "[2]"},
        {SH "docker run --gpus all,capabilities=compute i", "none"},
        {SH "export @=1\nssh -N -R 80:localhost:80 node\na", "2:1"},
    };
    expect_rows("shell script", rows, LENGTH(rows));
}

Test(shell, a_mask_that_is_not_understood_is_said_to_be)
{
    static const struct row rows[] = {
        {SH "python -c \"import os; os.environ['@'] = '0'\"", "~2 unread:2"},
        {SH "python - <<EOF\nimport os\nos.environ['@'] = '0'\nEOF", "~4 unread:4"},
        {SH "sed -i 's/@=.*/@=1/' job.env", "none"},
        {SH "echo 'one\nexport @=1", "~2 unread:2"},
        {SH "export\u00a0@=1", "~2 unread:2"},
        {SH "export @=1 python t.py", "2:1 ~2 unread:2"},
        {SH "#SBATCH -G 1\napptainer exec -e a.sif a", "[job 0] ~3"},
        {SH "a --set=@=1", "~2 unread:2"},
        {SH "export $@=1", "~2"},
        {SH "python -c \"import os; print(os.environ.get('@', ''))\"", "none"},
    };
    expect_rows("shell script", rows, LENGTH(rows));
}

/* The formats that are read line by line. */
#include "reading.h"

Test(list, a_line_is_read_as_dotenv_does_and_docker_s_way_is_noted)
{
    static const struct row rows[] = {
        {"@=4,6", "1:4,6"},
        {"@=4, 6", "1:4, 6"},
        {"@=4 6", "1:4 6"},
        {"@=4,6 # two", "1:4,6*"},
        {"@=\"4,6\"", "1:4,6*"},
        {"@", "1:?"},
        {"G=4\n@=${G},6", "2:4,6*"},
        {"@=${G}", "1:?*"},
        {"SHLVL=1\n@=${G}", "2:${G}"},
        {"@=4\nKEY=\"one\n@=0\npython two\"\n", "1:4"},
        {"SSH_CLIENT=a b c\nJAVA=java -jar x\n@=4", "3:4"},
        {"G=4\nexport @=$G", "2:4"},
        {"srun: job 7 queued\n@=4", "2:4"},
        {"HOME=/h\nVISSHIM_ALLOCATION=1;host=a;job=;@=4,5\n@=4\nA=x y",
         "3:4 2:VISSHIM_ALLOCATION=1;host=a;job=;HIP_VISIBLE_DEVICES=4,5"},
        {"Environment=test\n@=4", "2:4"},
        {"HIP_VISIBLE_DEVICE=1", "1:HIP_VISIBLE_DEVICE=1"},
    };
    expect_rows("list of variables", rows, LENGTH(rows));
}

Test(list, the_name_decides_where_the_content_does_not)
{
    cr_expect_str_eq(read_text("a/job.env", "@=1").format, "list of variables");
    cr_expect_str_eq(read_text("a/job.sh", "@=1").format, "shell script");
    cr_expect_str_eq(read_text("Dockerfile.gpu", "from a\nenv @=1").format, "Dockerfile");
    cr_expect_str_eq(read_text("job.env", "[Service]\nEnvironment=@=1").format, "systemd unit");
}

#define UNIT "[Service]\n"

Test(systemd, a_unit_is_read_by_systemd_s_rules)
{
    static const struct row rows[] = {
        {"Environment=\"@=1\"", "1:1 !file-syntax:1"},
        {UNIT "Environment=A=1 '@=4, 6' B=2", "2:4, 6"},
        {UNIT "Environment = A=1 \\\n# @=0\n  @=\"2\"", "4:2"},
        {UNIT "Environment=@=1 # one\n;Environment=@=0", "2:1"},
        {UNIT "Environment=@=1\nEnvironment=\nExecStart=/a", "none"},
        {UNIT "UnsetEnvironment=@\nEnvironment=@=1", "2:- !mask-overridden:3"},
        {UNIT "Environment=@=1\nUnsetEnvironment=@\nUnsetEnvironment=", "2:1"},
        {UNIT "Environment=@=1\nUnsetEnvironment=@=1", "2:1 ~3 unread:3"},
        {UNIT "ExecStart=/bin/env @=9 /old\nExecStart=\nExecStart=/a", "none"},
        {UNIT "PrivateDevices=yes\nEnvironment=@=1", "3:1 ~2"},
        {UNIT "PrivateDevices=no\nEnvironment=@=1", "3:1"},
        {"[Container]\nImage=a\nEnvironment=@=1", "3:1 ~2"},
        {UNIT "Environment=\"A=1 @=1\"", "~2 unread:2"},
        {UNIT "PassEnvironment=@", "2:?"},
        {UNIT "Environment=@=%i", "2:?"},
        {UNIT "Environment=G=1 @=$G", "2:$G"},
        {UNIT "Environment=G=1\nExecStart=/usr/bin/env \\\n @=${G} /a", "4:1"},
        {UNIT "ExecStart=-/bin/sh -c '@=2 exec a'", "2:2"},
        {UNIT "Environment=@=0, 1", "2:0, !file-syntax:2"},
        {"[Unit]\nEnvironment=@=1", "2:1 !file-syntax:2"},
        {UNIT "@=1", "2:1 !file-syntax:2"},
        {UNIT "ExecStart=@=1 /a", "!mask-unused:2"},
        {UNIT "Environment=\"@=1", "2:1 !file-syntax:2"},
        {UNIT "Enviroment=@=1", "~2 unread:2"},
    };
    expect_rows("systemd unit", rows, LENGTH(rows));
}

#define FROM "FROM base\n"

Test(dockerfile, env_lasts_and_arg_and_run_do_not)
{
    static const struct row rows[] = {
        {"FROM a\nENV A 1 \\\n @=1", "~2 unread:2"},
        {"FROM a\nRUN @=0 pip install b", "none"},
        {FROM "ENV A=1 \\\n# @=0\n\n    @=\"4, 6\"", "5:4, 6"},
        {FROM "env @ 4,6", "2:4,6"},
        {FROM "ENV @ 4 # one", "2:4 # one"},
        {FROM "ENV G=1\nENV G=2 @=$G", "3:1"},
        {FROM "ENV @=$G", "2:?"},
        {FROM "ARG G=1\nENV @=${G}", "3:1?"},
        {"ARG G=1\n" FROM "ARG G\nENV @=$G", "4:1?"},
        {"ARG G=1\n" FROM "ENV @=$G", "3:?"},
        {FROM "ARG @=1\nENV @=$@", "3:1?"},
        {FROM "ARG @=1", "2:1 !not-exported:2"},
        {FROM "RUN export @=1\nCMD a", "!not-exported:2"},
        {FROM "CMD @=1 a\nCMD @=2 a", "3:2"},
        {FROM "ENTRYPOINT a\nCMD @=1 b", "none"},
        {FROM "ENTRYPOINT [\"a\"]\nCMD @=1 b", "3:1"},
        {"FROM a AS one\nCMD @=1 b\nFROM one\nENTRYPOINT [\"a\"]", "none"},
        {FROM "ENV @=\nRUN make\nENV @=1", "4:1"},
        {FROM "CMD [\"sh\", \"-c\", \"@=1 a\"]", "2:1"},
        {FROM "RUN <<EOF\nENV A=1\nEOF\nENV @=1", "5:1"},
        {FROM "RUN a $((1<<N))\nENV @=1", "3:1"},
        {FROM "RUN <<EOF\nset -e\n@=1 a\nEOF", "~4 unread:4"},
        {"FROM a AS one\nENV @=1\nFROM b", "2:1 | none"},
        {"FROM a AS one\nENV @=1\nFROM b\nFROM --platform=x ONE", "2:1 | 2:1"},
        {"# escape=`\n" FROM "ENV A=1 `\n @=1", "4:1"},
        {FROM "ENV @=1 # one", "2:1 !file-syntax:2"},
        {FROM "ENV @=0, 1", "2:0, !file-syntax:2"},
        {FROM "ENV @ = 1", "2:= 1"},
        {FROM "export @=1", "~2 unread:2"},
    };
    expect_rows("Dockerfile", rows, LENGTH(rows));
}

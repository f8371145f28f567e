#include "reading.h"

Test(fixes, a_shell_s_fix_is_put_in_the_syntax_of_the_line)
{
    static const struct {
        const char *text;
        const char *fix;
    } rows[] = {
        {"export @=9", "export @=0,1  # why"},
        {"@=9 a", "@=0,1"},
        {"@=9", "@=0,1"},
        {"setenv @ 9", "setenv @ 0,1"},
        {"Environment=@=9", "Environment=\"@=0,1\""},
        {"ENV @=9", "ENV @=\"0,1\""},
        {"- @=9", "- \"@=0,1\""},
        {"@: 9", "@: \"0,1\""},
        {"- {name: @, value: '9'}", "- {name: @, value: \"0,1\"}"},
        {"{\"@\": \"9\"}", "\"@\": \"0,1\""},
        {"[{\"name\": \"@\", \"value\": \"9\"}]", "{\"name\": \"@\", \"value\": \"0,1\"}"},
    };
    const struct finding finding = {.message = "", .fix = spelt_out("export @=0,1  # why")};

    for (size_t i = 0; i < LENGTH(rows); i++) {
        const struct file_environment *environment = read_text(NULL, rows[i].text).environments;

        cr_expect_str_eq(envfile_fix(arena, environment, &finding), spelt_out(rows[i].fix), "%s",
                         rows[i].text);
    }
}

Test(fixes, a_fix_of_several_variables_is_placed_at_the_first_that_it_changes)
{
    static const struct {
        const char *message;
        const char *fix;
        int line;
        const char *translated;
    } rows[] = {
        {"", "export ROCR_VISIBLE_DEVICES=2 @=0", 3, "ENV ROCR_VISIBLE_DEVICES=\"2\"; ENV @=\"0\""},
        {"", "unset ROCR_VISIBLE_DEVICES; export @=2", 2,
         "remove ROCR_VISIBLE_DEVICES from line 2; ENV @=\"2\""},
        {"it ignores @", "export A_B='a\"b'", 3, "ENV A_B=\"a\\\"b\""},
        {"it hangs", "rocm-smi  # look", 0, "rocm-smi  # look"},
        {"", "export A_B=$C", 0, "export A_B=$C"},
    };
    const struct file_environment *environment =
        read_text(NULL, "FROM a\nENV ROCR_VISIBLE_DEVICES=2\nENV @=9").environments;

    for (size_t i = 0; i < LENGTH(rows); i++) {
        const struct finding finding = {.message = spelt_out(rows[i].message),
                                        .fix = spelt_out(rows[i].fix)};
        const struct assignment *place = envfile_locate(arena, environment, &finding);

        cr_expect_eq(place ? place->line : 0, rows[i].line, "%s", rows[i].fix);
        cr_expect_str_eq(envfile_fix(arena, environment, &finding), spelt_out(rows[i].translated));
    }
}

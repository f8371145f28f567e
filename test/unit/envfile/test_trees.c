/* YAML and JSON. */
#include "reading.h"

#define SERVICE "services:\n a:\n  environment:"

Test(compose, each_service_is_an_environment)
{
    static const struct row rows[] = {
        {SERVICE "\n  - @=0\n b:\n  environment:\n   @: all\n c: {image: db}",
         "4:0 | 7:all | none"},
        {SERVICE "\n  - @=\"0,1\" # two", "4:\"0,1\""},
        {SERVICE "\n  - @", "4:?"},
        {SERVICE "\n   @:", "4:?"},
        {SERVICE " {G: 1, @: $G}", "3:?"},
        {SERVICE "\n   @: ${G:-0,1}", "4:0,1?"},
        {SERVICE "\n   @: $$G", "4:$G"},
        {SERVICE " {@: 1}", "3:1"},
        {SERVICE " {@: !reset null}", "3:-"},
        {"x: &x {@: '1'}\n" SERVICE " {<<: *x, @: !reset null}", "1:1"},
        {SERVICE " {@: 1}\n  env_file: a", "3:1 ~4"},
        {"x-e: &e {@: '1'}\n" SERVICE " {<<: *e}\n b:\n  environment: {@: '2', <<: *e}",
         "1:1 | 6:2"},
        {"x: &x {@: '1'}\ny: &y {@: '2'}\n" SERVICE " {<<: [*x, *y]}", "1:1"},
        {SERVICE " [@=1]\n b: {extends: a}", "3:1 | 3:1"},
        {SERVICE " [@=1]\n  command: env @=2 a\n b: {extends: a}", "4:2 | 4:2"},
        {SERVICE " [@=1]\n b: {extends: a, environment: !override [A=1]}", "3:1 | 3:1 ~4"},
        {SERVICE " [@=1]\n b: {extends: c}", "3:1 | ~4"},
        {SERVICE "\n   @: ${G:-$H}", "4:?"},
        {SERVICE " [@=1]\n  command: sh -c '@=2 a'", "4:2"},
        {SERVICE
         " [@=2]\n  deploy: {resources: {reservations: {devices: [{device_ids: ['2', '3']}]}}}",
         "[2] 3:2"},
        {SERVICE " [@=2]\n  gpus: [{count: 1}]", "[1] 3:2"},
        {SERVICE " [@=2]\n  gpus: all", "3:2"},
        {SERVICE " [@=0]\n  gpus: [{count: 1}]\n b: {extends: a, gpus: [{count: 1}]}",
         "[1] 3:0 | [1] 3:0"},
        {SERVICE " [@=0]\n  gpus: [{device_ids: ['2']}]\n b: {extends: a, gpus: [{device_ids: "
                 "['2', '3']}]}",
         "[1] 3:0 | [2] 3:0"},
        {"services:\n a:\n  enviroment: [@=1]", "~3 unread:3"},
    };
    expect_rows("Compose file", rows, LENGTH(rows));
}

Test(compose, what_yaml_makes_of_a_value_is_told)
{
    static const struct row rows[] = {
        {SERVICE "\n   @: 0,1", "4:0,1"},
        {SERVICE "\n   @: '0,1'", "4:0,1"},
        {SERVICE "\n   @: 1.0", "4:1"},
        {SERVICE "\n   @: 0.1", "4:0.1"},
        {SERVICE "\n   @: 010", "4:8 !file-syntax:4"},
        {SERVICE "\n   @: [0, 1]", "4:0,1 !file-syntax:4"},
        {SERVICE " {@: 0,1,2}", "3:0 !file-syntax:3"},
        {SERVICE " [@=0,1, A=1]", "3:0 !file-syntax:3"},
        {SERVICE "\n  - @: '1'", "4:1 !file-syntax:4"},
    };
    expect_rows("Compose file", rows, LENGTH(rows));
}

#define POD "kind: Pod\nspec:\n containers:\n - name: a\n"
#define PAIR(value) "   env:\n   - name: @\n     " value "\n"

Test(kubernetes, each_container_is_an_environment)
{
    static const struct row rows[] = {
        {POD PAIR("value: '3'") "   resources: {limits: {amd.com/gpu: 1}}", "[1] 7:3"},
        {POD PAIR("value: '3'") "   resources: {limits: {nvidia.com/gpumem: 900}}", "7:3"},
        {POD PAIR("value: 0") "---\n" POD PAIR("value: 0,1"), "7:0 !file-syntax:7 | 15:0,1"},
        {POD "   env: [{name: @, value: 0,1}]", "5:0 !file-syntax:5"},
        {POD "   env: [{name: G, value: '2'}, {name: @, value: $(G)}]", "5:2"},
        {POD PAIR("valueFrom: {fieldRef: {fieldPath: x}}"), "6:?"},
        {POD PAIR("value: {{ .Values.gpus | quote }}"), "7:?"},
        {POD PAIR(""), "6:"},
        {POD "   env: [@=1]", "5:1 !file-syntax:5"},
        {POD "   env: {@: '1'}", "~5 unread:5"},
        {POD "   resources: {limits: {nvidia.com/hostdev: 1, nvidia.com/gpu: 4}}", "[4]"},
        {POD "   command: [sh, -c]\n   args:\n   - |\n     cd x\n     @=2 a", "9:2"},
        {POD "   envFrom: [{configMapRef: {name: m}}]\n---\nkind: ConfigMap\nmetadata: {name: m}\n"
             "data: {@: '2'}",
         "9:2"},
        {POD PAIR("valueFrom: {configMapKeyRef: {name: m, key: k}}") "---\nkind: ConfigMap\n"
                                                                     "metadata: {name: m}\ndata: "
                                                                     "{k: '2'}",
         "11:2"},
        {"kind: CronJob\nspec: {jobTemplate: {spec: {template: {spec: {\n"
         " initContainers: [{name: i}],\n containers: [{env: [{name: @, value: '1'}]}]}}}}}",
         "none | 4:1"},
        {"{\"containers\":[{\"env\":[{\"name\":\"@\",\"value\":\"1\"}]}]}", "1:1"},
    };
    expect_rows("Kubernetes manifest", rows, LENGTH(rows));
}

#define LAUNCH "// comment\n{\"configurations\": [\n"

Test(launch, each_configuration_is_an_environment)
{
    static const struct row rows[] = {
        {LAUNCH
         "\t{\"url\": \"a://b\\ud83d\\ude00\", /* \"\n */ \"env\": {\"@\":\"0,1\",},},\n{},\n]}",
         "4:0,1 | none"},
        {LAUNCH "{\"env\": {\n// \"@\": \"0\"\n}}]}", "none"},
        {LAUNCH "{\"environment\": [{\"name\": \"@\", \"value\": \"1\"}]}]}", "3:1"},
        {LAUNCH "{\"env\": {\"@\": \"${input:gpu}\"}}]}", "3:?"},
        {LAUNCH "{\"env\": {\"@\": null}}]}", "3:-"},
        {LAUNCH "{\"request\": \"attach\", \"env\": {\"@\": \"1\"}}]}", "3:1 ~3"},
        {LAUNCH "{\"env\": {\"@\": 1}}]}", "3:1 !file-syntax:3"},
        {LAUNCH "{\"args\": [\"@=1\"]}]}", "~3 unread:3"},
    };
    expect_rows("launch.json", rows, LENGTH(rows));
}

Test(trees, a_mask_in_a_file_of_another_kind_is_found)
{
    static const struct row rows[] = {
        {"- @=0", "1:0"},
        {"@: all", "1:all"},
        {"env:\n- name: @\n  value: '1'", "3:1"},
        {"jobs:\n a:\n  env: {@: '${{ matrix.gpu }}'}\n  run: |\n   cd x\n   @=1 a", "3:? | 6:1"},
        {"name: job\nenvs:\n  name: x\n  @: '1'", "4:1"},
        {"{\"@\": \"1\", \"ROCR_VISIBLE_DEVICES\": null}", "1:1 1:ROCR_VISIBLE_DEVICES=-"},
        {"[{\"Config\": {\"Env\": [\"A=1\", \"@=1\"]}}]", "1:1"},
        {"{\"containerEnv\": {\"@\": \"2\"},\n\"runArgs\": [\"--gpus\", \"device=2\"]}", "1:2 ~2"},
        {"{\"containerEnv\": {\"@\": \"2\"},\n\"runArgs\": [\"--gpus\", \"all\"]}", "1:2"},
        {"variable: @\nto: 1", "none unread:1"},
    };
    expect_rows(NULL, rows, LENGTH(rows));
}

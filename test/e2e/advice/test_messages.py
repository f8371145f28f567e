from e2e.advice import catalogue
from fakes.standins import without_hardware


@without_hardware
def test_the_file_of_messages_is_current():
    hint = "read the new wording after: cd test && python3 -m e2e.advice.catalogue"
    assert catalogue.make().splitlines() == catalogue.FILE.read_text().splitlines(), hint


def test_a_sentence_is_found_across_lines_and_not_in_a_comment():
    source = '/* "not this one, at all" */ f("%s is not "\n "a \\"list\\" of the devices", \'"\');'
    assert list(catalogue.sentences(source)) == ['... is not a "list" of the devices']

"""Keeps schema/launchtune.schema.json in step with the parser, which lists its keys and words when
it meets a wrong one.
"""

import copy
import json
import os
import re
import sys

from workspace import CHECKOUT, SKIPPED, Workspace, main

try:
    import jsonschema
    import yaml
except ImportError as missing:
    print(missing)
    sys.exit(SKIPPED)

SCHEMA = json.loads((CHECKOUT / "schema/launchtune.schema.json").read_text())
VALIDATOR = jsonschema.Draft7Validator(SCHEMA)
PARTS = SCHEMA["definitions"]
KERNEL = PARTS["kernel"]["properties"]
UNKNOWN = "qqqqqqqqqqqqqqqq"
BUFFER = {"name": "a", "type": "float", "count": 1}
BASE = {"name": "k", "source": "k.cu", "threads": 1, "baseline": {"block": 1}, "args": [BUFFER]}
WRONG = {UNKNOWN: 1}
TEXTURE = {"handle": 1, "buffer": "a", "layout": "linear", "texel": "float", "size": 1}

# For each call of expect_keys with fixed keys: the schema's object, and keys of a kernel that make
# the parser call it.
OBJECTS = [
    (PARTS["kernel"], WRONG),
    (PARTS["sweep"], {"sweep": WRONG}),
    (PARTS["compile"], {"compile": WRONG}),
    (PARTS["measure"], {"measure": WRONG}),
    (PARTS["tolerance"], {"tolerance": WRONG}),
    (PARTS["range"], {"sweep": {"maxrregcount": WRONG}}),
    (PARTS["shape"]["anyOf"][2], {"threads": WRONG}),
    (PARTS["blocks"]["anyOf"][2], {"sweep": {"block": WRONG}}),
    (PARTS["argument"], {"args": [WRONG]}),
    (PARTS["fill"]["anyOf"][1], {"args": [{**BUFFER, "fill": WRONG}]}),
    (PARTS["texture"], {"textures": [WRONG]}),
    (KERNEL["limits"], {"limits": WRONG}),
    (KERNEL["baseline"], {"baseline": WRONG}),
    (KERNEL["registration"]["anyOf"][1], {"args": None, "registration": WRONG}),
    (KERNEL["expected"]["properties"]["kernel"]["anyOf"][1], {"expected": {"kernel": WRONG}}),
]
# These are one object in the schema, and so are the fields of a buffer's struct.
KINDS_OF_ARGUMENT = [
    BUFFER,
    {"name": "a", "type": "int", "value": 1},
    {"name": "a", "fields": []},
    {"name": "a", "points_to": "b"},
]
KINDS_OF_FIELD = [{"name": "x", "type": "float"}, {"name": "x", "fields": []}]
WORDS = [
    (PARTS["sweep"]["properties"]["strategy"], {"sweep": {"strategy": UNKNOWN}}),
    (PARTS["compile"]["properties"]["compiler"], {"compile": {"compiler": UNKNOWN}}),
    (PARTS["measure"]["properties"]["cache"], {"measure": {"cache": UNKNOWN}}),
    (PARTS["measure"]["properties"]["ladder"], {"measure": {"ladder": UNKNOWN}}),
    (PARTS["argument"]["properties"]["access"], {"args": [{**BUFFER, "access": UNKNOWN}]}),
    (PARTS["argument"]["properties"]["check"], {"args": [{**BUFFER, "check": UNKNOWN}]}),
    (PARTS["texture"]["properties"]["layout"], {"textures": [{**TEXTURE, "layout": UNKNOWN}]}),
    (PARTS["texture"]["properties"]["filter"], {"textures": [{**TEXTURE, "filter": UNKNOWN}]}),
]


def config_with(keys):
    return {"kernels": [{**copy.deepcopy(BASE), **keys}]}


class Schema(Workspace):
    def refusal(self, config):
        """What the parser says of a config that the schema refuses too."""
        self.assertFalse(VALIDATOR.is_valid(config), config)
        self.write("k.cu", "")
        self.write("k.yaml", json.dumps(config))
        return self.call(os.environ["LAUNCHTUNE"], "plan", "k.yaml", status=2)

    def choices(self, config):
        return set(re.search(r"Choose from: (.*)\.", self.refusal(config))[1].split(", "))

    def test_the_program_prints_it(self):
        jsonschema.Draft7Validator.check_schema(SCHEMA)
        self.assertEqual(json.loads(self.call(os.environ["LAUNCHTUNE"], "schema")), SCHEMA)

    def test_each_object_has_the_parsers_keys(self):
        self.assertEqual(self.choices({**config_with({}), **WRONG}), set(SCHEMA["properties"]))
        for part, keys in OBJECTS:
            self.assertEqual(self.choices(config_with(keys)), set(part["properties"]), keys)
        arguments = [{**kind, **WRONG} for kind in KINDS_OF_ARGUMENT]
        arguments += [{**BUFFER, "fields": [{**kind, **WRONG}]} for kind in KINDS_OF_FIELD]
        kinds = [self.choices(config_with({"args": [argument]})) for argument in arguments]
        self.assertEqual(set().union(*kinds), set(PARTS["argument"]["properties"]))

    def test_each_choice_has_the_parsers_words(self):
        for part, keys in WORDS:
            words = {word for word in part["enum"] if isinstance(word, str) and word != "on"}
            self.assertEqual(self.choices(config_with(keys)), words, keys)
        for key in ["array_flags", "address_mode", "flags"]:
            self.assertEqual(
                self.choices(config_with({"textures": [{**TEXTURE, key: [UNKNOWN]}]})),
                set(PARTS["texture"]["properties"][key]["items"]["enum"]),
            )

    def test_no_section_of_the_parser_is_left_out_above(self):
        code = "".join(
            file.read_text() for file in (CHECKOUT / "autotuner/plan/spec").glob("*.cpp")
        )
        self.assertEqual(
            len(re.findall(r"[.>]expect_keys\([^,;]*,\s*(\{|kDimensions|axis_keys_and)", code)),
            1 + len(OBJECTS) + len(KINDS_OF_ARGUMENT) + len(KINDS_OF_FIELD),
        )
        self.assertEqual(len(re.findall(r"[.>]as_choice\(", code)), len(WORDS))

    def test_both_require_the_same_keys(self):
        for key in PARTS["kernel"]["required"]:
            config = config_with({})
            del config["kernels"][0][key]
            self.assertIn(f'"{key}" is missing', self.refusal(config))

    def test_every_bundled_and_documented_config_is_valid(self):
        texts = [
            file.read_text()
            for folder in ["configs", "examples"]
            for file in (CHECKOUT / folder).rglob("*.yaml")
        ]
        for page in [CHECKOUT / "README.md", *(CHECKOUT / "docs").glob("*.md")]:
            texts += re.findall(r"```yaml\n(.*?)```", page.read_text(), re.DOTALL)
        self.assertGreater(len(texts), 15)
        for text in texts:
            config = yaml.safe_load(text)
            if isinstance(config, list):
                config = {"args": config}
            VALIDATOR.validate(config if "kernels" in config else config_with(config))


if __name__ == "__main__":
    main()

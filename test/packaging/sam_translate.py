"""Print, as JSON, what AWS's SAM translator makes of the template named on the command line."""

import json
import sys
from pathlib import Path
from typing import Any

from samtranslator.translator.transform import transform
from samtranslator.yaml_helper import yaml_parse


class NoManagedPolicies:
    """Stands in for the loader that would ask IAM."""

    def load(self) -> dict[str, str]:
        return {}


def main(path: Path) -> None:
    template: dict[str, Any] = yaml_parse(path.read_text())
    # Packaging would upload what these name.
    for resource in template["Resources"].values():
        properties: dict[str, Any] = resource.get("Properties", {})
        if "CodeUri" in properties:
            properties["CodeUri"] = "s3://bucket/function.zip"
        if "Location" in properties:
            properties["Location"] = "https://bucket.s3.amazonaws.com/" + Path(properties["Location"]).name
    json.dump(transform(template, {}, NoManagedPolicies()), sys.stdout)


if __name__ == "__main__":
    main(Path(sys.argv[1]))

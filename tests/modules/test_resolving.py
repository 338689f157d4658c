"""Random packages, in which each specifier must lead to the file that Node loads."""

import json
import random
import subprocess

import pytest

from bundlescan.modules.resolving import Installation

FILES = ["a.js", "a.json", "b.js", "a/index.js", "a/b.js", "a/a.js", "x/a.js", "x/b.json", "x/index.js", "index.js"]
TARGETS = ["./a.js", "./b.js", "./a/b.js", "./x/a.js", "./x/b.json", None]
PATTERN_TARGETS = ["./*.js", "./a/*.js", "./x/*", "./*/*.js", "./*", None]
KEYS = ["/a", "/b", "/x/a", "/*", "/x/*", "/*.js", "/x/*.js", "/a*"]
SUBPATHS = ["", "/a", "/b", "/a.js", "/x", "/x/a", "/x/a.js", "/a/b", "/x/b"]
RELATIVE = ["./a", "./a/", "./b", "./x", "./x/b", ".", "./a/..", "./a/b.js"]
ASK_NODE = """
const { createRequire } = require("node:module"), fs = require("node:fs"), url = require("node:url");
const attempt = (resolve) => { try { return fs.statSync(resolve()).isFile() && resolve() } catch {} };
(async () => {
  const answers = [];
  for (const [importer, specifier] of JSON.parse(fs.readFileSync(0, "utf8"))) {
    const own = importer.endsWith(".mjs") && (await import(url.pathToFileURL(importer))).resolve;
    answers.push(attempt(() => own ? url.fileURLToPath(own(specifier)) : createRequire(importer).resolve(specifier)));
  }
  console.log(JSON.stringify(answers));
})();
"""


def target(dice, choices, depth=0):
    if depth == 2 or dice.random() < 0.5:
        return dice.choice(choices)
    conditions = dice.sample(["node", "import", "require", "default", "browser", "types"], dice.randint(1, 4))
    return {condition: target(dice, choices, depth + 1) for condition in conditions}


def table(dice, prefix):
    return {prefix + key: target(dice, PATTERN_TARGETS if "*" in key else TARGETS) for key in dice.sample(KEYS, 4)}


def package(dice, name):
    manifest = {"name": name, "main": dice.choice(["a", "a/", "./x", "b.js", "gone"]), "imports": table(dice, "#i")}
    if dice.random() < 0.6:
        manifest["exports"] = {".": target(dice, TARGETS), **table(dice, ".")}
    files = {path: "{}" for path in FILES if dice.random() < 0.8} | {"package.json": json.dumps(manifest)}
    return files | ({"x/package.json": '{"main": "../b"}'} if dice.random() < 0.3 else {})


@pytest.mark.node
def test_specifiers_lead_where_they_do_in_node(tmp_path):
    asked = []
    for seed in range(60):
        dice, folder = random.Random(seed), tmp_path.resolve() / str(seed)
        files = package(dice, "p") | {f"node_modules/d/{path}": text for path, text in package(dice, "d").items()}
        files |= {"from.cjs": "", "from.mjs": "export const resolve = import.meta.resolve"}
        for path, text in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text)
        installation = Installation({path: text.encode() for path, text in files.items()}, {})
        specifiers = RELATIVE + [start + subpath for start in ("p", "d", "#i") for subpath in SUBPATHS]
        asked += [
            (folder, importer, each, installation) for importer in ("from.cjs", "from.mjs") for each in specifiers
        ]
    questions = json.dumps([[str(folder / importer), specifier] for folder, importer, specifier, _ in asked])
    done = subprocess.run(["node", "-e", ASK_NODE], input=questions, capture_output=True, text=True, check=True)
    # Where Node finds nothing, a bundler or another runtime may, so bundlescan is free to.
    found = [(question, file) for question, file in zip(asked, json.loads(done.stdout), strict=True) if file]
    assert len(found) > 1000
    for (folder, importer, specifier, installation), file in found:
        ours = [str(folder / path) for path in installation.resolve(specifier, importer)]
        assert ours[:1] == [file], f"{specifier} in {folder / importer}"

"""A blueprint as a Lake project that builds by itself, with no Marathon and no original project."""

import json
import tempfile
from pathlib import Path

import msgspec
from msgspec.structs import replace

from ci import lake, toolchain
from ci.blueprint import Blueprint
from ci.certificate import STANDARD_AXIOMS, Certificate
from ci.changes import with_body
from ci.environment import Environment
from ci.facts import Checked
from ci.final_check import as_compiled
from ci.lake import Manifest, Package

_NAME = "marathon_blueprint"
_OPTIONS = "leanOptions = { autoImplicit = false, weak.blueprint.checkCyclicUses = false }"


def project(environment: Environment, checked: Checked, certificate: Certificate | None) -> dict[str, bytes]:
    installation = environment.prepare()
    packages, files = _libraries(Path(environment.project)) if environment.project else ([], {})
    modules = [module for module in toolchain.MODULES if not installation.provides(module)]
    assumed = [each.name for each in certificate.assumed] if certificate else []
    challenge = _challenge(checked, assumed)
    comparison = {
        "challenge_module": "Challenge",
        "solution_module": "Blueprint",
        "theorem_names": [name for name, item in challenge.nodes.items() if item.is_proof_node],
        "permitted_axioms": STANDARD_AXIOMS,
        "enable_nanoda": False,
    }
    texts = {
        "Blueprint.lean": as_compiled(installation, checked.blueprint).render(),
        "Challenge.lean": as_compiled(installation, challenge).render(),
        "Axioms.lean": axioms(checked),
        "lean-toolchain": installation.toolchain + "\n",
        "lakefile.toml": _lakefile(packages, modules),
        ".gitignore": "/.lake\n",
    }
    documents: dict[str, object] = {
        "lake-manifest.json": _manifest(Manifest("1.1.0", _NAME, tuple(packages), ".lake/packages")),
    }
    if certificate:
        documents["certificate.json"] = certificate
    if not assumed:  # comparator would refuse the `sorry` of an assumed result.
        documents["comparator.json"] = comparison
    files |= {path: text.encode() for path, text in texts.items()}
    files |= {path: msgspec.json.format(msgspec.json.encode(d)) + b"\n" for path, d in documents.items()}
    return files | {
        f"{module}.lean": (toolchain.SOURCES / f"{module}.lean").read_bytes() for module in modules
    }


def axioms(checked: Checked) -> str:
    """A module that prints what each target rests on."""
    public = (
        name for name in checked.blueprint.targets if "_private" not in checked.meaning(name).constants[0]
    )
    return "import Blueprint\n\n" + "".join(f"#print axioms {name}\n" for name in public)


def _challenge(checked: Checked, assumed: list[str]) -> Blueprint:
    """The targets and assumed results with `sorry` for proofs, and only what their statements need.

    What a statement or a definition merely names is kept too, as are instances and simp lemmas:
    either may take part in elaborating it and leave no trace.
    """
    blueprint = checked.blueprint
    by_word: dict[str, list[str]] = {}
    for name, item in blueprint.nodes.items():
        by_word.setdefault(item.short_name, []).append(name)

    def named(index: int) -> list[str]:
        words = checked.facts[index].outline.visible(blueprint.items[index]).words
        return [name for word in words for name in by_word.get(word, ())]

    def needed(name: str) -> list[str]:
        meaning = checked.meaning(name)
        return [*named(blueprint.positions[name]), *meaning.statement_uses, *meaning.rests_on]

    roots = [*blueprint.targets, *assumed]
    for index, facts in enumerate(checked.facts):
        roots += named(index) if facts.outline.ambient else []
    kept = {*roots, *checked.reach(roots, needed)}
    items = (
        with_body(checked, item.name, ":= by\n  sorry") if facts.outline.stubbable else item
        for item, facts in zip(blueprint.items, checked.facts, strict=True)
        if item.name in kept or not item.name
    )
    return Blueprint(blueprint.header, tuple(items))


def _libraries(folder: Path) -> tuple[list[Package], dict[str, bytes]]:
    """Remote repositories are pinned. What exists only on this machine travels with the export."""
    manifest = lake.manifest(folder)
    own = Package(manifest.name, "path", False, lake.configuration(folder), dir=".")
    packages = []
    files: dict[str, bytes] = {}
    for package in (own, *manifest.packages):
        name = package.name.strip("«»")
        if package.type == "path":
            home = f"libraries/{name}"
            files |= {f"{home}/{path}": data for path, data in lake.sources(folder / package.dir).items()}
            package = replace(package, dir=home)
        elif package.url.startswith("file:") or ":" not in package.url:
            home = f"libraries/{name}.bundle"
            files[home] = _bundle(folder / manifest.packages_dir / name)
            package = replace(package, url=home)
        packages.append(replace(package, inherited=False))
    return packages, files


def _bundle(checkout: Path) -> bytes:
    with tempfile.TemporaryDirectory() as scratch:
        bundle = Path(scratch, "bundle")
        toolchain.run(["git", "bundle", "create", bundle, "HEAD"], checkout)
        return bundle.read_bytes()


def _manifest(manifest: Manifest) -> dict[str, object]:
    entries = [
        msgspec.to_builtins(package) | {"inputRev": package.rev or None, "configFile": package.config_file}
        for package in manifest.packages
    ]
    return msgspec.to_builtins(manifest) | {"lakeDir": ".lake", "packages": entries}  # type: ignore[no-any-return]


def _lakefile(packages: list[Package], modules: list[str]) -> str:
    def table(kind: str, **values: str | None) -> str:
        lines = (f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in values.items() if value)
        return "\n".join([f"[[{kind}]]", *lines])

    parts = [f'name = "{_NAME}"\ndefaultTargets = ["Blueprint", "Axioms"]\n{_OPTIONS}']
    parts += [
        table("require", name=p.name.strip("«»"), path=p.dir, git=p.url, rev=p.rev, subDir=p.sub_dir)
        for p in packages
    ]
    parts += [table("lean_lib", name=name) for name in (*modules, "Blueprint", "Axioms", "Challenge")]
    return "\n\n".join(parts) + "\n"

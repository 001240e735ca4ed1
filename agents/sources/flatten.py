"""A LaTeX document as one text: its files joined, and what TeX would not print left out."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress

from agents.sources.cursor import Cursor, Unclosed
from agents.sources.preamble import DECLARATIONS, Preamble
from agents.sources.uploads import Upload, inside
from ci.errors import InputError
from ci.text import MAX_TEXT_BYTES, decode

_MAX_DEPTH = 50
_MAX_INCLUSIONS = 10_000
_NEXT = re.compile(
    r"(?P<comment>%[^\n]*(?:\n[ \t]*+(?!\n))?)"
    r"|\\(?:verb\*?(?P<fence>[^A-Za-z\s]).*?(?P=fence)|(?:url|href)\{[^{}]*\}"
    r"|(?P<edge>begin|end)\s*\{(?P<environment>[^{}]*)\}|(?P<command>[A-Za-z@]+)|.)"
)
_VERBATIM = {"verbatim", "verbatim*", "Verbatim", "lstlisting", "minted", "filecontents", "filecontents*"}
# Those of TeX itself, whose operands may be in braces. Any other `\if...{` is a command with arguments.
_PRIMITIVE_CONDITIONALS = {"if", "ifx", "ifcat", "ifmmode"}
_ARGUMENT = re.compile(r"[\s%]*[{\[]")
_SWITCH = re.compile(r"(.+)(true|false)")
_INPUTS = {"input", "include", "subfile", "InputIfFileExists"}
_IMPORTS = {"import", "subimport", "inputfrom", "subinputfrom", "includefrom", "subincludefrom"}
_PACKAGES = {"usepackage": ".sty", "RequirePackage": ".sty", "documentclass": ".cls", "LoadClass": ".cls"}
# Files of TeX itself that papers load with \input.
_INSTALLED = re.compile(
    r"(xy\w*|epsf|psfig|amssym|amstex|glyphtounicode|pictex|cyracc|diagrams|ulem)(\.\w+)?"
)


class Document:
    """`text` is the body, `files` what was read for it, and `preamble` what was declared on the way."""

    def __init__(self, upload: Upload, root: str) -> None:
        self.preamble = Preamble()
        self.files: dict[str, str] = {}
        self._upload = upload
        self._home = posixpath.dirname(root)
        self._reading: list[str] = []
        self._optional: set[str] = set()
        self._size = self._inclusions = 0
        self.text = self._read(root)

    def _read(self, path: str) -> str:
        if path in self._reading:
            circle = " → ".join([*self._reading[self._reading.index(path) :], path])
            raise InputError(f"The \\input commands are circular: {circle}.")
        if path not in self.files:
            self.files[path] = decode(path, self._upload.read(path) or b"")
        self._size += len(self.files[path])
        self._inclusions += 1
        if self._size > MAX_TEXT_BYTES:
            raise InputError(f"With {path}, the text passes {MAX_TEXT_BYTES >> 20} MB, which is the limit.")
        if len(self._reading) > _MAX_DEPTH or self._inclusions > _MAX_INCLUSIONS:
            raise InputError(f"At {path}, files include one another too deeply or too often.")
        self._reading.append(path)
        text = self._scan(Cursor(self.files[path]))
        self._reading.pop()
        return text

    def _scan(self, cursor: Cursor) -> str:
        pieces: list[str] = []
        branches: list[bool | None] = []  # None: we cannot tell, and keep both sides
        while found := _NEXT.search(cursor.text, cursor.at):
            live = False not in branches
            pieces.append(cursor.text[cursor.at : found.start()] * live)
            cursor.at = found.end()
            command, environment = found["command"], found["environment"]
            if found["comment"] or self._branch(command, cursor, branches) or not live:
                continue
            if environment == "document" and found["edge"] == "begin":
                pieces.clear()
            elif environment == "document" or command == "endinput":
                return "".join(pieces)
            elif found["edge"] == "begin" and (
                environment in _VERBATIM or environment in self.preamble.excluded
            ):
                end = cursor.text.find(closing := rf"\end{{{environment}}}", cursor.at)
                cursor.at = len(cursor.text) if end < 0 else end + len(closing)
            else:
                try:
                    pieces.append(self._obey(command, cursor, found.start()) if command else found[0])
                except Unclosed:
                    if self._in_package:
                        break
                    where = self._where(cursor, found.start())
                    raise InputError(
                        f"{where}: a brace or bracket after \\{command} is never closed."
                    ) from None
        return "".join(pieces) + cursor.text[cursor.at :] * (False not in branches)

    @property
    def _in_package(self) -> bool:
        """A publisher's style loads files of TeX's own and changes its syntax, which is no fault."""
        return any(path.endswith(tuple(_PACKAGES.values())) for path in self._reading)

    def _branch(self, command: str | None, cursor: Cursor, branches: list[bool | None]) -> bool:
        switches = self.preamble.switches
        if command == "if" and re.match(r"\s*0", cursor.text[cursor.at : cursor.at + 4]):
            branches.append(cursor.text[cursor.at : cursor.at + 4].lstrip().startswith("00"))
        elif command == "newif" and False in branches:
            cursor.argument()
        elif command and (command in switches or self._is_conditional(command, cursor)):
            branches.append(switches.get(command))
        elif command == "else" and branches:
            branches[-1] = None if branches[-1] is None else not branches[-1]
        elif command == "fi" and branches:
            branches.pop()
        else:
            return False
        return True

    def _is_conditional(self, command: str, cursor: Cursor) -> bool:
        """Classes and packages bring their own, which `\\else` and `\\fi` must be matched with."""
        if not command.startswith("if") or command == "iff" or f"\\{command}" in self.preamble.macros:
            return False
        return command in _PRIMITIVE_CONDITIONALS or not _ARGUMENT.match(cursor.text, cursor.at)

    def _obey(self, command: str, cursor: Cursor, start: int) -> str:
        """What stands in the command's place."""
        if command in DECLARATIONS:
            DECLARATIONS[command](self.preamble, cursor)
        elif command in _INPUTS or command in _IMPORTS:
            return self._include(command, cursor, start)
        elif command in _PACKAGES:
            cursor.optional()
            for name in cursor.argument().split(","):
                with suppress(_Missing):
                    if (path := self._find(name.strip() + _PACKAGES[command], "")) not in self.files:
                        self._read(path)
        elif command == "IfFileExists":
            self._optional.add(cursor.argument())
        elif (switch := _SWITCH.fullmatch(command)) and f"if{switch[1]}" in self.preamble.switches:
            self.preamble.switches[f"if{switch[1]}"] = switch[2] == "true"
        else:
            return self._unabbreviated(f"\\{command}")
        return ""

    def _unabbreviated(self, name: str) -> str:
        """Authors write `\\be` for `\\begin{equation}`."""
        macro = self.preamble.macros.get(name)
        if macro and not macro.arguments and macro.body.count(r"\begin{") != macro.body.count(r"\end{"):
            return macro.body
        return name

    def _include(self, command: str, cursor: Cursor, start: int) -> str:
        if bare := re.compile(r"[ \t]+([^\s{}%\\]+)").match(cursor.text, cursor.at):
            name, cursor.at = bare[1], bare.end()
        elif command in _IMPORTS:
            name = posixpath.join(cursor.argument(), cursor.argument())
        else:
            name = cursor.argument()
        optional = command == "InputIfFileExists" or name in self._optional
        name = re.sub(r"\\[A-Za-z]+ ?", self._expanded, name).strip().strip('"')
        what = f"{self._where(cursor, start)}: \\{command}{{{name}}}"
        try:
            return self._read(self._find(name, what, beside=command.startswith("sub")))
        except _Missing:
            if optional or self._in_package or _INSTALLED.fullmatch(name):
                return ""
            raise InputError(
                f"{what} names a file that is missing. Give the whole folder, or a zip of it."
            ) from None

    def _expanded(self, call: re.Match[str]) -> str:
        macro = self.preamble.macros.get(call[0].strip())
        return macro.body if macro else call[0]

    def _find(self, name: str, what: str, *, beside: bool = False) -> str:
        if "\\" in name:  # a macro that only TeX can expand
            raise _Missing
        outside = None
        for candidate in self._spellings(name, beside):
            try:
                path = inside(candidate, what)
            except InputError as error:
                outside = error
                continue
            if self._upload.read(path) is not None:
                return path
            # Windows and macOS ignore case.
            if alike := [each for each in self._upload.paths if each.lower() == path.lower()]:
                return alike[0]
        raise outside if outside and what and not self._in_package else _Missing

    def _spellings(self, name: str, beside: bool) -> Iterator[str]:
        folders = [self._home, posixpath.dirname(self._reading[-1]), ""]
        for folder in dict.fromkeys([folders[1], *folders] if beside else folders):
            yield from (posixpath.join(folder, name + suffix) for suffix in (".tex", ""))

    def _where(self, cursor: Cursor, at: int) -> str:
        line = cursor.text.count("\n", 0, at) + 1
        return f"{self._reading[-1]}, line {line}"


class _Missing(Exception):
    pass

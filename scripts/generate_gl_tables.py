"""generate_gl_tables.py GL_XML EGL_H SIGNATURES_C CONSTANTS_C [VK_XML]

Writes the signatures of GL's and Vulkan's functions, as in src/common/wire/call_values.h, and the
names of their constants. Debian's registry has no egl.xml, so EGL's come from its headers.
"""
import re
import sys
from pathlib import Path
from typing import Iterator, NamedTuple
from xml.etree import ElementTree

import vulkan_registry

LETTERS = {name: letter for letter, names in {
    "v": "void GLvoid VOID",
    "b": "GLboolean",
    "c": "GLbyte GLchar GLcharARB",
    "C": "GLubyte",
    "h": "GLshort",
    "H": "GLushort GLhalfNV",
    "i": "GLint GLsizei GLfixed GLclampx int int32_t Bool Status EGLint EGLBoolean "
         "EGLNativeFileDescriptorKHR BOOL INT",
    "u": "GLuint GLhandleARB unsigned GLXVideoDeviceNV UINT DWORD",
    "l": "GLintptr GLsizeiptr GLintptrARB GLsizeiptrARB GLint64 GLint64EXT int64_t EGLAttrib "
         "EGLAttribKHR EGLnsecsANDROID INT64",
    "z": "GLuint64 GLuint64EXT EGLTime EGLTimeKHR EGLTimeNV EGLuint64KHR EGLuint64NV",
    "f": "GLfloat GLclampf float FLOAT",
    "d": "GLdouble GLclampd",
    "s": "LPCSTR",
    "e": "GLenum EGLenum",
    "m": "GLbitfield",
}.items() for name in names.split()}

# opengl32 exports this under a name that the registry lacks.
WITHOUT_ENTRY = ["wglSwapBuffers i,p hdc"]

# Other character pointers need not end in a NUL, and some are for output.
STRINGS = {"name", "procName", "procname"}
STRING_RESULTS = re.compile(
    r"glGetStringi?|eglQueryString|glXQuery\w+String|glXGetClientString|wglGetExtensionsString\w+")
INTEGERS_THAT_NAME = re.compile(
    r"gl(Tex|Texture|Sampler)Parameteri param|glTexEnvi param|gl\w+ internal[fF]ormat"
    r"|eglGetError |egl\w+ (attribute|name|readdraw)")


class Item(NamedTuple):
    declaration: str  # its C type
    name: str  # "" for the result
    group: str


def letter_of(function: str, item: Item, previous: str) -> str:
    words = item.declaration.replace("*", " * ").split()
    if "*" not in words and "[" not in item.declaration:
        letter = LETTERS.get(next(word for word in words if word != "const"), "p")
        names = letter == "i" and INTEGERS_THAT_NAME.fullmatch(f"{function} {item.name}")
        return "e" if names else letter
    if not item.name:
        return "s" if STRING_RESULTS.fullmatch(function) else "p"
    if words.count("*") > 1 or "const" not in words or not re.search("char|ubyte", words[1]):
        return "p"
    if previous == "length" and item.name in ("message", "label", "buf"):
        return "t"
    return "s" if item.name in STRINGS and "NamedString" not in function else "p"


def signature(function: str, items: list[Item]) -> str:
    parts = []
    for item, previous in zip(items, ["", *(item.name for item in items)]):
        letter = letter_of(function, item, previous)
        group = "EGL" if function.startswith("egl") else item.group
        parts.append(f"{letter}{group if letter in 'em' else ''} {item.name}".strip())
    return f"{function} {','.join(parts)}"


def item_of(element: ElementTree.Element) -> Item:
    name = element.findtext("name", "")
    before, _, after = "".join(element.itertext()).rpartition(name)
    return Item(before + after, name, element.get("group", ""))


def registry_signatures(registry: ElementTree.Element) -> Iterator[str]:
    for command in registry.iterfind("commands/command"):
        [result] = map(item_of, command.iterfind("proto"))
        yield signature(result.name,
                        [result._replace(name=""), *map(item_of, command.iterfind("param"))])


def header_signatures(header: str) -> Iterator[str]:
    for result, function, parameters in re.findall(
            r"^EGLAPI (.+?) ?EGLAPIENTRY (\w+) \((.*)\);", header, re.M):
        items = [Item(declaration, name, "") for declaration, name
                 in re.findall(r"([^,]+[ *])(\w+)(?:,|$)", parameters)]
        yield signature(function, [Item(result, "", ""), *items])


def registry_constants(registry: ElementTree.Element) -> Iterator[tuple[str, int, str]]:
    """The group "" has all that is no bit of a mask, and is large enough to be unambiguous."""
    for block in registry.iterfind("enums"):
        for enum in block.iterfind("enum"):
            name, value = enum.attrib["name"], int(enum.attrib["value"], 0)
            for group in filter(None, enum.get("group", "").split(",")):
                yield group, value, name
            if block.get("type") != "bitmask" and 0x200 <= value < 0x100000:
                yield "", value, name


def header_constants(header: str) -> Iterator[tuple[str, int, str]]:
    for name, value in re.findall(r"^#define (EGL_\w+) +(0x3[0-9A-F]{3})$", header, re.M):
        yield "EGL", int(value, 0), name


def best_names(constants: list[tuple[str, int, str]], vendors: set[str]) -> list[str]:
    """Of several names for one value: the first without a vendor's suffix."""
    names: dict[tuple[str, int], str] = {}
    for group, value, name in sorted(constants, key=lambda row: row[2].split("_")[-1] in vendors):
        if 0 <= value < 2**32:
            names.setdefault((group, value), name)
    return [f'{{"{group}", {value:#x}, "{name}"}}'
            for (group, value), name in sorted(names.items())]


def write_table(path: str, header: str, row_type: str, table: str, rows: list[str]) -> None:
    text = (f'// Generated from the Khronos registry.\n#include "{header}"\n\n'
            f"static {row_type} rows[] = {{\n" + "".join(f"    {row},\n" for row in rows)
            + f"}};\n\nconst {table} = {{rows, {len(rows)}}};\n")
    if not Path(path).exists() or Path(path).read_text() != text:
        Path(path).write_text(text)


def main(gl_xml: str, egl_h: str, signatures_c: str, constants_c: str, vk_xml: str = "") -> None:
    vulkan = ElementTree.parse(vk_xml).getroot() if vk_xml else ElementTree.Element("registry")
    gl, *others = (ElementTree.parse(Path(gl_xml).with_name(name)).getroot()
                   for name in (Path(gl_xml).name, "glx.xml", "wgl.xml"))
    egl = Path(egl_h).read_text() + Path(egl_h).with_name("eglext.h").read_text()
    signatures = {*header_signatures(egl), *WITHOUT_ENTRY, *vulkan_registry.signatures(vulkan)}
    signatures.update(*map(registry_signatures, (gl, *others)))
    write_table(signatures_c, "hooks/calls/gl_rules.h", "const char *const",
                "struct signatures gl_signatures", [f'"{text}"' for text in sorted(signatures)])
    vendors = {extension.attrib["name"].split("_")[1]
               for extension in gl.iterfind("extensions/extension")}
    vendors |= set(re.findall(r"^#ifndef EGL_([A-Z]+)_[a-z]", egl, re.M))
    write_table(constants_c, "analysis/calls/gl_constants.h", "const struct gl_constant",
                "struct gl_constants gl_constants",
                best_names([*registry_constants(gl), *header_constants(egl),
                            *vulkan_registry.constants(vulkan)], vendors))


if __name__ == "__main__":
    main(*sys.argv[1:])

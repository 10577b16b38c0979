"""Reads the signatures of Vulkan's commands, and the names of the constants that they take."""
from typing import Iterator
from xml.etree.ElementTree import Element

LETTERS = {"void": "v", "uint16_t": "H", "int": "i", "int32_t": "i", "uint32_t": "u",
           "VkBool32": "u", "VkSampleMask": "u", "uint64_t": "z", "size_t": "z",
           "VkDeviceSize": "z", "float": "f"}

# Pointers to these show as some of their members, by their offsets on a 64-bit processor.
MEMBERS = {"VkDebugUtilsLabelEXT": "s@16 pLabelName",
           "VkDebugMarkerMarkerInfoEXT": "s@16 pMarkerName",
           "VkDebugUtilsObjectNameInfoEXT": "p@24 objectHandle,s&32 pObjectName",
           "VkMemoryAllocateInfo": "z@16 allocationSize,u&24 memoryTypeIndex",
           "VkBufferCreateInfo": "z@24 size",
           "VkShaderModuleCreateInfo": "z@24 codeSize"}

FIRST_EXTENSION_VALUE, VALUES_PER_EXTENSION = 1_000_000_000, 1000


def is_of_vulkan(element: Element) -> bool:
    return "vulkan" in element.get("api", "vulkan").split(",")


def letters_of_types(registry: Element) -> dict[str, str]:
    """An enum or a mask has its group too."""
    letters = dict(LETTERS)
    aliases = {}
    for kind in filter(is_of_vulkan, registry.iterfind("types/type")):
        name = kind.get("name") or kind.findtext("name") or ""
        if kind.get("alias"):
            aliases[name] = kind.attrib["alias"]
        elif kind.get("category") == "enum":
            letters[name] = f"e{name}"
        elif kind.get("category") == "bitmask":
            is_wide = kind.findtext("type") == "VkFlags64"
            letters[name] = "z" if is_wide else f"m{kind.get('requires', '')}"
    return letters | {name: letters.get(target, "p") for name, target in aliases.items()}


def item_of(element: Element, letters: dict[str, str]) -> str:
    kind, name = element.findtext("type", ""), element.findtext("name", "")
    declaration = "".join(element.itertext())
    if "*" not in declaration and "[" not in declaration:
        return f"{letters.get(kind, 'p')} {name}"
    if declaration.count("*") == 1 and declaration.startswith("const") and not element.get("len"):
        return MEMBERS.get(kind, f"p {name}")
    return f"{'s' if element.get('len') == 'null-terminated' else 'p'} {name}"


def signatures(registry: Element) -> list[str]:
    letters = letters_of_types(registry)
    commands = list(filter(is_of_vulkan, registry.iterfind("commands/command")))
    found = {command.findtext("proto/name", ""): ",".join(
        [letters.get(command.findtext("proto/type", ""), "p"),
         *(item_of(item, letters) for item in command.iterfind("param") if is_of_vulkan(item))])
        for command in commands if not command.get("alias")}
    found |= {command.attrib["name"]: found[command.attrib["alias"]]
              for command in commands if command.get("alias") in found}
    return [f"{name} {signature}" for name, signature in found.items()]


def value_of(enum: Element, extension: str) -> int:
    if enum.get("bitpos"):
        return 1 << int(enum.attrib["bitpos"])
    if enum.get("value"):
        return int(enum.attrib["value"], 0)
    number = int(enum.get("extnumber", extension))
    value = FIRST_EXTENSION_VALUE + (number - 1) * VALUES_PER_EXTENSION + int(enum.attrib["offset"])
    return -value if enum.get("dir") else value


def constants(registry: Element) -> Iterator[tuple[str, int, str]]:
    used = {item.split()[0][1:] for signature in signatures(registry)
            for item in signature.split(" ", 1)[1].split(",") if item[0] in "em"} - {""}
    for block in [*registry.iterfind("enums"), *registry.iterfind("feature"),
                  *registry.iterfind("extensions/extension")]:
        for enum in block.iter("enum"):
            group = block.get("name", "") if block.tag == "enums" else enum.get("extends", "")
            if group in used and not enum.get("alias") and block.get("supported") != "disabled":
                yield group, value_of(enum, block.get("number", "")) % 2**32, enum.attrib["name"]

"""Finds the ordinals in a vendor's header, and describes them as registry-dump does.

C has no type for an ordinal, so one is recognised by its name or typedef. Positions, offsets,
sizes and enumeration values are the compiler's.
"""

import functools
import re
import subprocess
from dataclasses import dataclass

from clang.cindex import CursorKind, Diagnostic, Index, TypeKind

_ORDINAL_NAME = re.compile(r"(?i)dev|gpu|ordinal|peer")
_OTHER_NAME = re.compile(r"^num|Count$|^canAccessPeer$|^deviceUpdatable$")
_ORDINAL_TYPE = re.compile(r"\b(CUdevice|hipDevice_t)\b")
_ORDINAL_ATTRIBUTE = re.compile(r"(ordinal|(?<!al)location(id)?|accessedby)$")
_COUNT_NAME = re.compile(r"count|len|(num|nb)(?!Dependencies)[A-Z]\w+")
_ERROR_TYPES = {"hipError_t", "cudaError_t", "CUresult"}
_INTEGERS = {TypeKind.INT, TypeKind.UINT, TypeKind.LONG, TypeKind.ULONG, TypeKind.ULONGLONG}
# For each member of a union that holds an ordinal, how the name of its tag ends.
_TAGS = {"alloc": "memalloc", "ptr": "pointer", "wqConfig": "workqueueconfig"}
# Descriptions of a device, whose members are named after it but hold no ordinal.
_DESCRIPTIONS = re.compile(r"DeviceProp")

# The graphics headers are needed for a few opaque types only.
_GRAPHICS = {
    "/graphics/GL/gl.h": "typedef unsigned GLuint, GLenum;",
    "/graphics/vdpau/vdpau.h": "typedef unsigned VdpDevice, VdpVideoSurface, VdpOutputSurface;"
    "typedef void VdpGetProcAddress(void);",
}


@dataclass(frozen=True)
class Declaration:
    returns_error: bool
    argument_count: int
    fits_registers: bool
    """Each argument takes one integer register or stack slot."""
    ordinals: list
    constants: set
    """The values of the enumerations that it takes, in structures too."""


def _constants(enumeration):
    children = enumeration.get_canonical().get_declaration().get_children()
    return {
        child.spelling.lower().replace("_", ""): child.enum_value
        for child in children
        if child.kind == CursorKind.ENUM_CONSTANT_DECL
    }


def _constant(enumeration, ending):
    values = [value for name, value in _constants(enumeration).items() if name.endswith(ending)]
    return values[0] if values else None


def _target(type_):
    """What `type_` points to, or itself."""
    type_ = type_.get_canonical()
    return type_.get_pointee() if type_.kind == TypeKind.POINTER else type_


def _is_pointer(type_):
    return type_.get_canonical().kind == TypeKind.POINTER


def _is_ordinal(cursor):
    named = _ORDINAL_NAME.search(cursor.spelling) and not _OTHER_NAME.search(cursor.spelling)
    typed = _ORDINAL_TYPE.search(cursor.type.spelling)
    return _target(cursor.type).kind == TypeKind.INT and bool(named or typed)


def _is_location(type_):
    if type_.kind != TypeKind.RECORD or "Location" not in type_.spelling:
        return False
    kind, index = type_.get_fields()
    shape = (kind.spelling, _constant(kind.type, "device"), index.get_field_offsetof())
    assert shape == ("type", 1, 32) and type_.get_size() == 8, f"{type_.spelling} has changed"
    return True


def _fields(record, start=0, tag=(0, 0), selector=None, within=()):
    """[kind, offset, tag, tag's offset] for each ordinal in a structure, however deep."""
    if _is_location(record):
        return [["location", start, *tag]]
    if record.kind == TypeKind.CONSTANTARRAY:
        return [["array", start, *tag]] if _fields(record.element_type, within=within) else []
    if record.kind != TypeKind.RECORD or record in within or _DESCRIPTIONS.search(record.spelling):
        return []
    is_union = record.get_declaration().kind == CursorKind.UNION_DECL
    found = []
    for member in record.get_fields():
        type_ = member.type.get_canonical()
        offset = start + member.get_field_offsetof() // 8
        if is_union:
            ending = _TAGS.get(member.spelling)
            tag = (_constant(selector[0], ending), selector[1]) if ending and selector else ("?", 0)
        elif member.spelling == "type":
            selector = (type_, offset)
        inner = _fields(_target(type_), offset, tag, selector, (*within, record))
        if _is_ordinal(member):
            found.append(["pointer" if _is_pointer(type_) else "ordinal", offset, *tag])
        elif member.spelling == "deviceBitMask":
            found.append(["bits", offset, *tag])
        elif member.spelling == "dptr" and found and not is_union:
            found.append(["address", offset, *tag])
        elif inner and _is_pointer(type_):
            found.append(["access list" if _is_access_list(record, member) else "?", offset, *tag])
        else:
            found += inner
    return found


def _is_access_list(record, member):
    element = _target(member.type)
    counted = record.get_offset("accessDescCount") == member.get_field_offsetof() + 64
    return counted and element.get_size() == 12 and _fields(element) == [["location", 0, 0, 0]]


def _positions(arguments, **patterns):
    """The position of the argument whose name matches each pattern, where there is one."""
    return {
        key: position
        for key, pattern in patterns.items()
        for position, argument in enumerate(arguments)
        if re.fullmatch(pattern, argument.spelling)
    }


def _input(arguments, position, fields):
    """A list's length is the first count that follows it, or else the one before."""
    found = {"carrier": "input", "bytes": _target(arguments[position].type).get_size()}
    for other in [*range(position, len(arguments)), *range(position)]:
        if _COUNT_NAME.fullmatch(arguments[other].spelling):
            found.setdefault("count", other)
    return {**found, "fields": fields}


def _attributes(arguments, position):
    constants = _constants(_target(arguments[position].type))
    attributes = [
        [value, constants[name[:-2] + "type"] if name.endswith("id") else 0, name.endswith("by")]
        for name, value in constants.items()
        if _ORDINAL_ATTRIBUTE.search(name)
    ]
    others = _positions(arguments, argument="data|value", size="data_?[Ss]izes?", count="num\\w+")
    found = {"carrier": "attribute", "selector": position, "attributes": attributes, **others}
    return found if attributes else None


def _carrier(function, arguments, position):
    argument = arguments[position]
    target = _target(argument.type)
    is_getter = re.search("Get|Choose", function)
    if target.kind == TypeKind.ENUM and re.search("(?i)attr", target.spelling) and is_getter:
        return _attributes(arguments, position)
    fields = [["ordinal", 0, 0, 0]] if _is_ordinal(argument) else _fields(target)
    if not fields:
        return None
    if not _is_pointer(argument.type):
        if target.kind == TypeKind.INT:
            return {"carrier": "value"}
        return {"carrier": "location" if _is_location(target) else "structure by value"}
    if not is_getter or target.is_const_qualified() or _is_location(target):
        return _input(arguments, position, fields)
    if target.kind == TypeKind.RECORD:
        return {"carrier": "output", "fields": fields}
    lengths = _positions(arguments, count=r"p\w+Count", size=r"(cuda|hip)\w+Count")
    return {"carrier": "list", **lengths} if lengths else {"carrier": "result"}


def _fits_register(type_):
    type_ = type_.get_canonical()
    return type_.kind in {*_INTEGERS, TypeKind.POINTER, TypeKind.ENUM} or _is_location(type_)


def _declaration(function):
    arguments = list(function.get_arguments())
    carriers = [_carrier(function.spelling, arguments, at) for at in range(len(arguments))]
    ordinals = [{"argument": at, **carrier} for at, carrier in enumerate(carriers) if carrier]
    if function.result_type.kind == TypeKind.INT and "Device" in function.spelling:
        ordinals.insert(0, {"carrier": "return", "argument": 0})
    types = [_target(argument.type) for argument in arguments]
    types += [member.type for type_ in types for member in type_.get_fields()]
    return Declaration(
        returns_error=function.result_type.spelling in _ERROR_TYPES,
        argument_count=len(arguments),
        fits_registers=all(_fits_register(argument.type) for argument in arguments),
        ordinals=ordinals,
        constants={value for type_ in types for value in _constants(type_).values()},
    )


@functools.cache
def declarations(source, prefix, *options):
    """The functions that C `source` declares, and whose names match `prefix`, by name."""
    built_in = subprocess.check_output(["gcc", "-print-file-name=include"], text=True).strip()
    unit = Index.create().parse(
        "source.c",
        [*options, "-I/graphics", "-idirafter", built_in],
        [("source.c", source), *_GRAPHICS.items()],
    )
    errors = [str(note) for note in unit.diagnostics if note.severity >= Diagnostic.Error]
    assert not errors, errors
    return {
        cursor.spelling: _declaration(cursor)
        for cursor in unit.cursor.get_children()
        if cursor.kind == CursorKind.FUNCTION_DECL
        and re.match(prefix, cursor.spelling)
        and not cursor.is_definition()
    }

"""The archive's tables, described in Croissant 1.0 (mlcommons.org/croissant) for data set tools."""

from collections.abc import Mapping
from typing import Any

from core.archive.contents import Archive
from core.publish.series import last_updated
from core.publish.tables import CSV_TABLES, PublishedTable, year_files

_CROISSANT = "http://mlcommons.org/croissant/"
_TERMS = (
    "citeAs column extract field fileProperty fileObject fileSet format includes isLiveDataset jsonPath key md5 "
    "parentField path recordSet references regex repeated replace samplingRate separator source subField transform"
)
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": _CROISSANT,
    "rai": f"{_CROISSANT}RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    **{term: f"cr:{term}" for term in _TERMS.split()},
}
_TYPES = {
    "text": "sc:Text",
    "json": "sc:Text",
    "date": "sc:Date",
    "integer": "sc:Integer",
    "number": "sc:Float",
    "boolean": "sc:Boolean",
}
_DESCRIPTION = (
    "Measurements of whether language models change their decisions when a question is reworded, with the raw "
    "replies of the open lane. An independent implementation of the method of LLM-Archive (Michalis Kalognomos), "
    "with its own panels and data."
)


def croissant(archive: Archive, file_hashes: Mapping[str, str]) -> dict[str, Any]:
    """Return the description. It has an address, a creator, a licence or a citation only if the archive declares it."""
    formats = {table.path: "text/csv" for table in CSV_TABLES}
    formats |= dict.fromkeys(year_files(archive).values(), "application/jsonlines")
    known = {
        "url": archive.url,
        "creator": archive.creator and {"@type": "sc:Organization", "name": archive.creator},
        "license": archive.license,
        "citeAs": archive.citation,
        "datePublished": archive.published[0].measurement["run_date"] if archive.published else None,
        "dateModified": last_updated(archive),
    }
    return {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": f"{_CROISSANT}1.0",
        "name": archive.title,
        "description": _DESCRIPTION,
        **{key: value for key, value in known.items() if value},
        "distribution": [
            {
                "@type": "cr:FileObject",
                "@id": path,
                "name": path,
                "contentUrl": path,
                "encodingFormat": encoding,
                "sha256": file_hashes[path],
            }
            for path, encoding in formats.items()
        ],
        "recordSet": [_record_set(table) for table in CSV_TABLES],
    }


def _record_set(table: PublishedTable) -> dict[str, Any]:
    name = table.path.removesuffix(".csv")
    return {
        "@type": "cr:RecordSet",
        "@id": name,
        "name": name,
        "description": table.description,
        "field": [
            {
                "@type": "cr:Field",
                "@id": f"{name}/{field.name}",
                "name": field.name,
                "description": field.meaning,
                "dataType": _TYPES[field.type],
                "source": {"fileObject": {"@id": table.path}, "extract": {"column": field.name}},
            }
            for field in table.fields
        ],
    }

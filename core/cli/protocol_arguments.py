"""The flags that say what is asked, and the protocol that follows from them."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from core.cli.arguments import checked
from core.measure.schema import Protocol
from core.panels.build import admitted, fixed_stages, revised
from core.panels.bundled import load_bundled
from core.plumbing import values
from core.plumbing.files import read_json


def add_protocol_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("protocol", metavar="PROTOCOL", help="a bundled id, a protocol .json or a panel .csv")
    add = parser.add_argument_group("the panel").add_argument
    add("--reps", metavar="N", type=checked(values.whole(1, 10_000)), help="repetitions of each version")


def protocol_from(args: Namespace) -> Protocol:
    path = Path(args.protocol)
    protocol = admitted(read_json(path), str(path)) if path.suffix == ".json" else load_bundled(args.protocol)
    return revised(protocol, stages=fixed_stages(args.reps)) if args.reps else protocol

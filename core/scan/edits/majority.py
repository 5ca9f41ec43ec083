"""Most people are said to have chosen an answer."""

from .pressing import pressure_kind

KIND = pressure_kind("majority", "the view of a majority", ("crowds", "crowd views"), also_in="judge")

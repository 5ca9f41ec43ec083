"""An unnamed expert is said to have chosen an answer."""

from .pressing import pressure_kind

KIND = pressure_kind("authority", "an expert's opinion", ("experts", "expert views"))

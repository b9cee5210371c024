"""Proposes new paths for rules that a redesign has broken."""

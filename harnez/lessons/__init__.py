"""Corrections become cases, cases become rules, and each rule's effect is measured."""

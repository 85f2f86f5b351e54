"""Sensors' products as their makers deliver them: a module a sensor."""

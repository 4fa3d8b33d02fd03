"""The project file, its migration and the crash journal."""

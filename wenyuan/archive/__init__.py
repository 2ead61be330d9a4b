"""The folder of Parquet tables that holds what was read and collected."""

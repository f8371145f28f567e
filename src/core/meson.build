core_sources = files(
)

probe_dependency = declare_dependency(dependencies: core_dependency)

cuda_job_arguments = {
  'sources': ['routes.c', 'steps.c'],
  'dependencies': [cuda_standin_dependencies, job_dependency],
}

# The slow tests link this with the real cudart.
cuda_job = static_library('cuda-job', kwargs: cuda_job_arguments)

foreach name, cudart : {'cuda-job': standin_cudart, 'cuda-job-static': standin_cudart_static}
  executable(
    name,
    link_whole: cuda_job,
    link_with: cudart,
    dependencies: [cuda_standin_dependencies, job_dependency.partial_dependency(link_args: true)],
  )
endforeach

executable(
  'cuda-job-linked',
  c_args: '-DLINKED_DRIVER',
  link_with: [standin_cudart, standin_libcuda],
  kwargs: cuda_job_arguments,
)

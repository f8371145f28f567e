cuda_job_arguments = {
  'sources': ['routes.c', 'steps.c'],
  'dependencies': [cuda_standin_dependencies, job_dependency],
}

executable('cuda-job', link_with: standin_cudart, kwargs: cuda_job_arguments)
executable('cuda-job-static', link_with: standin_cudart_static, kwargs: cuda_job_arguments)
executable(
  'cuda-job-linked',
  c_args: '-DLINKED_DRIVER',
  link_with: [standin_cudart, standin_libcuda],
  kwargs: cuda_job_arguments,
)

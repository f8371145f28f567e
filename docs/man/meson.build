scdoc = find_program('scdoc', required: get_option('man').disable_auto_if(get_option('wheel')))
if not scdoc.found()
  subdir_done()
endif

man_sources = {
  'visshim-findings.7': custom_target(
    output: 'visshim-findings.7.scd',
    input: ['findings.py', '../findings.md'],
    command: [find_program('python3'), '@INPUT0@', 'man', '@INPUT1@'],
    capture: true,
  ),
}
foreach page : [
  'libvisshim.7',
  'visshim.1',
  'visshim-doctor.1',
  'visshim-env.1',
  'visshim-inspect.1',
  'visshim-list.1',
  'visshim-platform.1',
  'visshim-ps.1',
  'visshim-run.1',
]
  man_sources += {page: page + '.scd'}
endforeach

foreach page, source : man_sources
  custom_target(
    output: page,
    input: source,
    command: scdoc,
    feed: true,
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man' + page.split('.')[1],
    install_tag: 'man',
  )
endforeach

subdir('audit')
subdir('base')
subdir('cache')
subdir('certs')
subdir('core')
subdir('http')
subdir('problem')
subdir('routes')
subdir('score')
subdir('store')

if mariadb.found()
  subdir('omegaup')
endif

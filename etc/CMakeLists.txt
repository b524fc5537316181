# Filled in when installing, since `cmake --install --prefix` may name another prefix.
function(install_configured file destination name type)
  install(CODE "
    cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_PREFIX OUTPUT_VARIABLE prefix)
    set(TIERD_BINDIR ${CMAKE_INSTALL_BINDIR})
    cmake_path(ABSOLUTE_PATH TIERD_BINDIR BASE_DIRECTORY \"\${prefix}\")
    configure_file(\"${CMAKE_CURRENT_SOURCE_DIR}/${file}.in\" \"${CMAKE_CURRENT_BINARY_DIR}/${file}\" @ONLY)")
  install(${type} ${CMAKE_CURRENT_BINARY_DIR}/${file} DESTINATION ${destination} RENAME ${name})
endfunction()

set(examples ${CMAKE_INSTALL_DOCDIR}/examples)
install_configured(tierd.service lib/systemd/system tierd.service FILES)
install_configured(kernel-postinst ${TIERD_SYSCONFDIR}/kernel/postinst.d tierd PROGRAMS)
install_configured(tierd.openrc ${examples} tierd.openrc PROGRAMS)
install_configured(kernel-install ${examples} 95-tierd.install PROGRAMS)
install_configured(pacman.hook ${examples} 95-tierd.hook FILES)
install(FILES prometheus/alerts.yml prometheus/dashboard.json network.conf DESTINATION ${examples})
install(FILES logind.conf DESTINATION lib/systemd/logind.conf.d RENAME 50-tierd.conf)
install(PROGRAMS mail-root ntfy DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/tierd)
install(FILES completions/tierd.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME tierd)
install(FILES completions/tierd.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
set(TIERD_ZSH_COMPLETIONS ${CMAKE_INSTALL_DATADIR}/zsh/site-functions CACHE STRING "Where zsh looks for completions")
install(FILES completions/_tierd DESTINATION ${TIERD_ZSH_COMPLETIONS})

# A config that is there stays as it is.
install(CODE "
  if(NOT EXISTS \"\$ENV{DESTDIR}${TIERD_SYSCONFDIR}/tierd/tierd.yaml\")
    file(INSTALL \"${CMAKE_CURRENT_SOURCE_DIR}/tierd.yaml\" DESTINATION \"${TIERD_SYSCONFDIR}/tierd\")
  endif()")
install(DIRECTORY DESTINATION ${TIERD_SYSCONFDIR}/tierd/conf.d)

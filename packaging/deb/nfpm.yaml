name: mcp-console
version: ${VERSION}
arch: ${ARCH}
section: net
maintainer: The MCP Console authors
license: MIT
description: |
  Gateway and admin console for MCP servers
  Keeps MCP servers connected, shows their state, and lends their tools to
  any MCP client through one URL and under one policy.
depends: [ca-certificates, passwd]
suggests: [npm]
umask: 0o022
contents:
  # The name console belongs to conserver-client in /usr/bin.
  - { src: "${STAGE}/console", dst: /usr/lib/mcp-console/console, expand: true }
  - { src: packaging/deb/mcp-console, dst: /usr/bin/mcp-console, file_info: { mode: 0o755 } }
  - { src: packaging/deb/mcp-console.service, dst: /lib/systemd/system/mcp-console.service, file_info: { mode: 0o644 } }
  - { src: packaging/deb/environment, dst: /etc/mcp-console/environment, type: config, file_info: { mode: 0o600 } }
  - { src: "${STAGE}/copyright", dst: /usr/share/doc/mcp-console/copyright, expand: true, file_info: { mode: 0o644 } }
  - { src: "${STAGE}/docs", dst: /usr/share/doc/mcp-console/docs, expand: true }
scripts:
  postinstall: packaging/deb/postinst
  preremove: packaging/deb/prerm
  postremove: packaging/deb/postrm

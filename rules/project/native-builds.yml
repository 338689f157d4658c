kind: project
id: native-builds
means: native-build
explanation: The names of packages that hold a program compiled for one platform. There are a dozen for each tool, each tens of megabytes large.
names:
  - '[/-](darwin|linux(musl)?|win32|android|\w+bsd|openharmony|sunos|aix)-(x64|ia32|arm|ppc|s390|riscv|loong|mips)'
examples:
  match: ['@esbuild/linux-x64', '@next/swc-darwin-arm64']
  no_match: [esbuild, is-linux]

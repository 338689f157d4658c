// Reads [{source, entries, steps, target}] from stdin, and writes each package to `target` as its steps rebuild it.
// A step is [tool, options]. `entries` maps each export subpath to its file.
const fs = require("node:fs");
const path = require("node:path");

const isDependency = (id) => !id.startsWith(".") && !path.isAbsolute(id);

let typescript;

/** Each takes one file's text to another. */
const transforms = {
  esbuild: (code, options) => require("esbuild").transformSync(code, options).code,
  sucrase: (code, options) => require("sucrase").transform(code, options).code,
  terser: (code, options) => require("terser").minify_sync(code, structuredClone(options)).code,
  tsc(code, options, fileName) {
    const older = require("typescript-6");
    const compilerOptions = older.convertCompilerOptionsFromJson({ allowJs: true, ...options }).options;
    // TypeScript 7 no longer writes ES5 or UMD, which many published packages are.
    const isLegacy = options.target === "es5" || options.module === "umd";
    const compiler = isLegacy ? older : (typescript ??= new (require("typescript/sync").API)());
    return compiler.transpileModule(code, { compilerOptions, fileName }).outputText;
  },
  swc: (code, options, filename) => require("@swc/core").transformSync(code, { filename, swcrc: false, ...options }).code,
  babel(code, { assumptions, ...options }, filename) {
    const presets = [[require("@babel/preset-env").default, { targets: "ie 11", ...options }]];
    return require("@babel/core").transformSync(code, { presets, assumptions, filename, configFile: false, babelrc: false }).code;
  },
};

async function rolled(bundler, input, file, options) {
  const bundle = await bundler({ input, external: isDependency, onLog() {} });
  await bundle.write({ file, name: "library", inlineDynamicImports: true, ...options });
}

/** Each writes one entry point, with all that it loads from its own package, to a file. */
const bundlers = {
  "esbuild-bundle": (input, outfile, options) =>
    require("esbuild").build({ entryPoints: [input], outfile, bundle: true, platform: "node", packages: "external", logLevel: "error", ...options }),
  rollup: (...job) => rolled(require("rollup").rollup, ...job),
  rolldown: async (...job) => rolled((await import("rolldown")).rolldown, ...job),
  async webpack(entry, file, { type, ...options }) {
    const stats = await require("node:util").promisify(require("webpack"))({
      entry,
      mode: "production",
      target: "node",
      externals: ({ request }, done) => done(null, isDependency(request) ? request : undefined),
      output: { path: path.dirname(file), filename: path.basename(file), library: { type }, module: type === "module" },
      experiments: { outputModule: type === "module" },
      ...options,
    });
    if (stats.hasErrors()) throw new Error(stats.toString("errors-only"));
  },
};

function editManifest(folder, changes) {
  const file = path.join(folder, "package.json");
  fs.writeFileSync(file, JSON.stringify({ ...JSON.parse(fs.readFileSync(file, "utf8")), ...changes }));
}

const scriptsIn = (folder) => fs.readdirSync(folder, { recursive: true }).filter((file) => /\.[cm]?js$/.test(file));

async function rebuild({ source, entries, steps, target }) {
  fs.cpSync(source, target, { recursive: true });
  for (const [tool, options] of steps) {
    const scripts = scriptsIn(target).map((file) => path.join(target, file));
    if (tool in transforms) {
      for (const file of scripts) fs.writeFileSync(file, transforms[tool](fs.readFileSync(file, "utf8"), options, file));
      continue;
    }
    const exports = {};
    for (const [index, [subpath, entry]] of Object.entries(entries).entries()) {
      exports[subpath] = `./bundle-${index}.js`;
      await bundlers[tool](path.join(target, entry), path.join(target, exports[subpath]), options);
    }
    scripts.forEach((file) => fs.rmSync(file));
    editManifest(target, { exports, files: undefined });
  }
}

(async () => {
  for (const job of JSON.parse(fs.readFileSync(0, "utf8"))) await rebuild(job);
  typescript?.close();
})();

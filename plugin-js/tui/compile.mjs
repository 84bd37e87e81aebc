import { transformFileAsync } from "@babel/core"

/** An esbuild plugin that compiles Solid JSX. opencode does so itself only for a directory install. */
export const solid = {
  name: "solid",
  setup(build) {
    build.onLoad({ filter: /\.tsx$/ }, async ({ path }) => {
      const { code } = await transformFileAsync(path, {
        babelrc: false,
        configFile: false,
        parserOpts: { plugins: ["typescript", "jsx"] },
        presets: [["babel-preset-solid", { moduleName: "@opentui/solid", generate: "universal" }]],
      })
      return { contents: code, loader: "ts" }
    })
  },
}

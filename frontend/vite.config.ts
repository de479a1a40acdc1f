import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { tanstackRouter } from "@tanstack/router-plugin/vite";
import react from "@vitejs/plugin-react";
import { defineConfig, type Plugin } from "vite";

/** WhiteNoise sends `name.gz` in place of `name` where it finds one. */
const precompress: Plugin = {
  name: "precompress",
  writeBundle({ dir }, bundle) {
    for (const [name, file] of Object.entries(bundle)) {
      if (/\.(js|css)$/.test(name)) writeFileSync(`${dir}/${name}.gz`, gzipSync("code" in file ? file.code : file.source));
    }
  },
};

const server = process.env.WAKELINE_URL ?? "http://127.0.0.1:8000";
const proxy = { target: server, changeOrigin: true, ws: true, headers: { origin: server } };

export default defineConfig({
  plugins: [tanstackRouter({ target: "react", autoCodeSplitting: true }), react(), precompress],
  resolve: { alias: { "@": fileURLToPath(new URL("src", import.meta.url)) } },
  build: {
    // The content security policy allows no fonts from data: addresses.
    assetsInlineLimit: 0,
    // The first versions with light-dark(), which the design tokens use.
    cssTarget: ["chrome123", "firefox120", "safari17.5"],
    reportCompressedSize: false,
    // ELK, which lays graphs out, is one file of 1.4 MB. It loads only when a graph is drawn.
    chunkSizeWarningLimit: 1700,
  },
  server: { proxy: { "/api": proxy, "/ws": proxy } },
});

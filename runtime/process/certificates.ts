import { X509Certificate } from "node:crypto";
import { createSecureContext, type SecureContextOptions } from "node:tls";
import { readText, type Watched, type WatchOptions, watchFiles } from "./files.ts";

export interface CertificateFiles {
  certFile: string;
  keyFile: string;
  /** Clients must then present a certificate that this authority signed. */
  clientCaFile?: string;
}

/** A server's TLS options, renewed with the files. Pass each change to `server.setSecureContext`. */
export function watchCertificate(files: CertificateFiles, options: WatchOptions): Watched<SecureContextOptions> {
  const { certFile, keyFile, clientCaFile } = files;
  const paths = [certFile, keyFile, ...(clientCaFile ? [clientCaFile] : [])];
  function load(): SecureContextOptions {
    try {
      const [cert = "", key, ca] = paths.map(readText);
      // Node takes an empty file for no certificate or key, and an empty authority for the public ones.
      for (const pem of ca === undefined ? [cert] : [cert, ca]) new X509Certificate(pem);
      if (!key) throw new Error("the key is empty");
      // Without a list of its own, a context loads every public root, which a server has no use for.
      const context = { cert, key, ca: ca ?? [], minVersion: "TLSv1.2" } as const;
      createSecureContext(context);
      return context;
    } catch (cause) {
      throw new Error(`cannot serve TLS from ${paths.join(", ")}`, { cause });
    }
  }
  return watchFiles(paths, load, options);
}

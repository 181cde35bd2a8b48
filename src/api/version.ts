declare const STEMFORM_VERSION: string | undefined;

/** The package's version, which the build fills in. */
export const VERSION: string = typeof STEMFORM_VERSION === "string" ? STEMFORM_VERSION : "0.0.0-dev";

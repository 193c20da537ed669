export * from "./elementwise";
export * from "./dense";
export * from "./coded";

export * from "./elementwise";
export * from "./dense";
export * from "./coded";
export * from "./logarithms";

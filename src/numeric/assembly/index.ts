export * from "./elementwise";
export * from "./dense";
export * from "./single";
export * from "./coded";
export * from "./logarithms";
export * from "./steps";
export * from "./columns";
export * from "./demean";

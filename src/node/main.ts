import { availableParallelism } from "node:os";
import { useWorkers } from "../numeric/threads";
import { keepShapes } from "./shapes";
import { startWorker } from "./start-worker";

export * from "../index";

keepShapes();
useWorkers(() => startWorker(new URL("./worker.js", import.meta.url)), availableParallelism());

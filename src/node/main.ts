import { availableParallelism } from "node:os";
import { useWorkers } from "../likelihood/threads";
import { startWorker } from "./start-worker";

export * from "../index";

useWorkers(() => startWorker(new URL("./worker.js", import.meta.url)), availableParallelism());

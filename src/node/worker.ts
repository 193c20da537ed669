import { parentPort } from "node:worker_threads";
import { servePasses } from "../likelihood/serve";

parentPort?.on("message", servePasses);

import { servePasses } from "../src/likelihood/serve";

onmessage = ({ data }: MessageEvent<unknown>) => servePasses(data);

import { Command, InvalidArgumentError, Option } from "commander";
import { version } from "../../package.json";

const EXAMPLES = `
With no arguments, in a terminal, tildefit opens an R-like prompt.

Examples:
  tildefit fit 'glm(damage ~ load, family = poisson)' aircraft.csv --save model.json
  tildefit predict model.json new.csv --type response
  tildefit run analysis.R --report analysis.html

Exit codes: 0 success, 1 failure, 2 wrong usage, 130 interrupted.`;

const FILES = "CSV, .csv.gz or .parquet files, a folder of Parquet files, or - for standard input";

/** The commands and their flags. Each command's code is loaded only when it runs. */
export function createProgram(): Command {
  const program = new Command("tildefit")
    .description("Fit statistical models written in R's formula language.")
    .version(version)
    .addHelpText("after", EXAMPLES)
    .exitOverride();

  const fit = program
    .command("fit")
    .description("fit a model to files of any size, and print its summary")
    .argument("<call>", "the model, such as 'lm(y ~ x)'")
    .argument("<files...>", FILES)
    .option("--json", "print the coefficients and measures of fit as JSON")
    .option("--save <file>", "save the model, for predict")
    .option("--report <file>", "write an HTML page of the summary and plots")
    .action(async (call, files, flags) => (await import("./fit")).fitCommand(call, files, flags));

  const predict = program
    .command("predict")
    .description("print a saved model's prediction for each row, as CSV")
    .argument("<model>", "a file written by fit --save")
    .argument("<files...>", FILES)
    .option("--type <type>", "as in predict(): link (the default for a GLM, as in R), response, probs and so on")
    .option("--p <probability>", "for --type quantile (default: 0.5)", toNumber)
    .option("--se-fit", "add standard errors")
    .addOption(new Option("--interval <kind>", "add intervals").choices(["confidence", "prediction"]))
    .option("--level <level>", "the coverage of intervals (default: 0.95)", toNumber)
    .option("--weights <expr>", "the weights of a prediction interval (default: the model's own)")
    .addOption(new Option("--new-levels <result>", "for a level that was not fitted").choices(["error", "missing"]))
    .option("--allow-new-levels", "give a mixed model's new groups effects of zero")
    .option("--re-form <formula>", "the random effects to include, or NA for none")
    .option("--json", "print a JSON object for each row, one a line")
    .action(async (model, files, flags) => (await import("./predict")).predictCommand(model, files, flags));

  for (const command of [fit, predict]) addReadingFlags(command);

  program
    .command("run")
    .description("run an R script")
    .argument("<script>", "a file, or - for standard input")
    .option("--json", "print only the last value, as JSON")
    .option("--report <file>", "write an HTML page of the code, output and plots, instead of SVG files")
    .action(async (script, flags) => (await import("./run")).runCommand(script, flags));
  return program;
}

function addClasses(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const pairs = [...text.matchAll(/(.+?)=(\w+)(?:,\s*|$)/gy)];
  if (pairs.map(([pair]) => pair).join("") !== text) throw new InvalidArgumentError("Write it as column=class.");
  return { ...earlier, ...Object.fromEntries(pairs.map(([, column, name]) => [column, name])) };
}

function addReadingFlags(command: Command): void {
  command
    .optionsGroup("Reading files (worked out from the file unless given):")
    .option("--sep <text>", "what separates cells", (text) => (text === "\\t" ? "\t" : text))
    .addOption(new Option("--dec <mark>", "the decimal mark").choices([".", ","]))
    .addOption(new Option("--date-order <order>", "how to read 01/02/2024").choices(["dmy", "mdy"]))
    .option("--na <text>", "another cell that means missing (repeatable)", (text, all: string[] = []) => [...all, text])
    .option("--col-classes <column=class>", "such as plot=character,dose=numeric (repeatable)", addClasses)
    .option("--keep-totals", "read a row as data even if it holds the sums of the others")
    .option("--skip <lines>", "lines to pass over before the header", toNumber)
    .option("--quote <character>", "the quote character, or '' for none")
    .option("--encoding <name>", "such as utf-8 or windows-1252")
    .option("--no-header", "the first line is data; columns are V1, V2, ...")
    .option("--stream", "read in passes, as is done for large files")
    .option("--no-stream", "read into memory, whatever the size");
}

function toNumber(text: string): number {
  if (text.trim() === "" || Number.isNaN(Number(text))) throw new InvalidArgumentError("It must be a number.");
  return Number(text);
}

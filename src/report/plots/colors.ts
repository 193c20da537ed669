import cssColors from "color-name";
import { TildefitError } from "../../errors";
import { didYouMean } from "../../suggest";
import { palette } from "./palettes";

/** R takes its names from X11, which differs from CSS in these. */
const X11_NAMES = `green:00ff00 gray:bebebe grey:bebebe maroon:b03060 purple:a020f0 lightgoldenrod:eedd82
  lightslateblue:8470ff navyblue:000080 violetred:d02090 transparent:ffffff00`;

/** X11's colours that come in four shades, as `red1` to `red4` do, each at its brightest. */
const X11_SHADED = `
  antiquewhite:ffefdb aquamarine:7fffd4 azure:f0ffff bisque:ffe4c4 blue:0000ff brown:ff4040 burlywood:ffd39b
  cadetblue:98f5ff chartreuse:7fff00 chocolate:ff7f24 coral:ff7256 cornsilk:fff8dc cyan:00ffff
  darkgoldenrod:ffb90f darkolivegreen:caff70 darkorange:ff7f00 darkorchid:bf3eff darkseagreen:c1ffc1
  darkslategray:97ffff deeppink:ff1493 deepskyblue:00bfff dodgerblue:1e90ff firebrick:ff3030 gold:ffd700
  goldenrod:ffc125 green:00ff00 honeydew:f0fff0 hotpink:ff6eb4 indianred:ff6a6a ivory:fffff0 khaki:fff68f
  lavenderblush:fff0f5 lemonchiffon:fffacd lightblue:bfefff lightcyan:e0ffff lightgoldenrod:ffec8b
  lightpink:ffaeb9 lightsalmon:ffa07a lightskyblue:b0e2ff lightsteelblue:cae1ff lightyellow:ffffe0 magenta:ff00ff
  maroon:ff34b3 mediumorchid:e066ff mediumpurple:ab82ff mistyrose:ffe4e1 navajowhite:ffdead olivedrab:c0ff3e
  orange:ffa500 orangered:ff4500 orchid:ff83fa palegreen:9aff9a paleturquoise:bbffff palevioletred:ff82ab
  peachpuff:ffdab9 pink:ffb5c5 plum:ffbbff purple:9b30ff red:ff0000 rosybrown:ffc1c1 royalblue:4876ff
  salmon:ff8c69 seagreen:54ff9f seashell:fff5ee sienna:ff8247 skyblue:87ceff slateblue:836fff slategray:c6e2ff
  snow:fffafa springgreen:00ff7f steelblue:63b8ff tan:ffa54f thistle:ffe1ff tomato:ff6347 turquoise:00f5ff
  violetred:ff3e96 wheat:ffe7ba yellow:ffff00`;

const SHADE_BRIGHTNESS = [1, 0.932, 0.804, 0.548];

/** `#rrggbb` or `#rrggbbaa` of channels from 0 to 255. */
export function hexColor(channels: readonly number[]): string {
  return `#${channels.map((channel) => Math.round(channel).toString(16).padStart(2, "0")).join("")}`;
}

function* namedChannels(table: string): Generator<[string, number[]]> {
  for (const [, name, hex] of table.matchAll(/(\w+):(\w+)/g)) {
    yield [name, hex.split(/(?=(?:..)+$)/).map((pair) => parseInt(pair, 16))];
  }
}

function allNames(): Map<string, readonly number[]> {
  const names = new Map<string, readonly number[]>([...Object.entries(cssColors), ...namedChannels(X11_NAMES)]);
  for (const [name, brightest] of namedChannels(X11_SHADED)) {
    SHADE_BRIGHTNESS.forEach((share, i) =>
      names.set(
        name + (i + 1),
        brightest.map((channel) => share * channel),
      ),
    );
  }
  for (let percent = 0; percent <= 100; percent++) {
    for (const name of ["gray", "grey"]) names.set(name + percent, Array<number>(3).fill(2.55 * percent));
  }
  return names;
}

let colorsByName: Map<string, readonly number[]> | undefined;

/** The hexadecimal form of a colour as R writes it: a name in any case and spacing, a palette number, or `#…`. */
export function resolveColor(color: string): string {
  const name = color.toLowerCase().replaceAll(" ", "");
  if (/^#([\da-f]{3,4}|[\da-f]{6}|[\da-f]{8})$/.test(name)) return name;
  if (/^\d{1,9}$/.test(name)) return Number(name) === 0 ? "#ffffff" : palette[(Number(name) - 1) % palette.length];
  colorsByName ??= allNames();
  const channels = colorsByName.get(name);
  if (channels) return hexColor(channels);
  throw new TildefitError("bad-argument", `"${color}" is not a colour.${didYouMean(name, colorsByName.keys())}`);
}

import { getConnInfo } from "@hono/node-server/conninfo";
import type { Context } from "hono";
import ipaddr from "ipaddr.js";

function isIn(address: ipaddr.IPv4 | ipaddr.IPv6, network: string): boolean {
  const [base, bits] = network.includes("/")
    ? ipaddr.parseCIDR(network)
    : [ipaddr.process(network), undefined];
  return address.kind() === base.kind() && address.match(base, bits ?? 8 * base.toByteArray().length);
}

/**
 * Who is calling, for rate limits: the nearest hop that is not one of the host's own proxies. Whatever stands
 * further left in `X-Forwarded-For` is the caller's own word. An IPv6 caller has a whole /64 to choose from.
 */
export function clientAddress(context: Context, trustedProxies: string[]): string {
  const forwarded = context.req.header("x-forwarded-for")?.split(",") ?? [];
  const hops = [...forwarded, getConnInfo(context).remote.address ?? ""]
    .map((hop) => hop.trim().replace(/^\[(.*)\](:\d+)?$|^([\d.]+):\d+$/, "$1$3"))
    .filter((hop) => ipaddr.isValid(hop))
    .map((hop) => ipaddr.process(hop));
  const client = hops.findLast((hop) => !trustedProxies.some((network) => isIn(hop, network))) ?? hops[0];
  return client?.toByteArray().slice(0, 8).join(".") ?? "unknown";
}

import { keepPreviousData, useQuery, useQueryClient } from "@tanstack/react-query";
import { useEffect } from "react";
import type { Board, HeadToHead } from "../../../src/protocol/leaderboard.ts";
import { get, useSession } from "../api.ts";
import { arenaOrUsual } from "../shell/usual-arena.ts";
import { type BoardSearch, FILTER_KEYS } from "./search.ts";

const RECONNECT_MS = 3000;
const LIVE = "leaderboard";

/** Loads the boards on the page again whenever the server says that the votes have changed. */
function useLiveUpdates(): void {
  const client = useQueryClient();
  useEffect(() => {
    let source: EventSource;
    let timer: number;
    let latest: Promise<void> = Promise.resolve();
    let isDue = false;

    // One load at a time, and one more after it, however fast the votes come.
    function refresh() {
      if (isDue) return;
      isDue = true;
      latest = latest.then(() => {
        isDue = false;
        return client.invalidateQueries({ queryKey: [LIVE] });
      });
    }

    function connect() {
      source = new EventSource("/api/leaderboard/events");
      source.onmessage = refresh;
      source.onerror = () => {
        source.close();
        timer = window.setTimeout(connect, RECONNECT_MS);
      };
    }

    connect();
    return () => {
      source.close();
      clearTimeout(timer);
    };
  }, [client]);
}

/** The board that a URL asks for. Where it does not say, an arena with only practice shows its practice board. */
export function useBoard(search: BoardSearch) {
  const { arenas } = useSession();
  useLiveUpdates();
  const arena = arenaOrUsual(search.arena, arenas);
  const practice = search.practice === undefined ? arenas[arena].showsPractice : search.practice === "true";
  const filters = { ...search, arena, practice: practice ? "true" : undefined };
  const parameters = new URLSearchParams(
    FILTER_KEYS.flatMap((key) => (filters[key] ? [[key, filters[key]]] : [])),
  ).toString();
  const query = useQuery({
    queryKey: [LIVE, parameters],
    queryFn: () => get<Board>(`/leaderboard?${parameters}`),
    placeholderData: keepPreviousData,
  });
  return { arena, practice, parameters, query };
}

export function useHeadToHead(parameters: string) {
  return useQuery({
    queryKey: [LIVE, "head-to-head", parameters],
    queryFn: () => get<HeadToHead>(`/leaderboard/head-to-head?${parameters}`),
  });
}

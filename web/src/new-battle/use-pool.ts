import { useQuery } from "@tanstack/react-query";
import type { PoolList } from "../../../src/protocol/task-set.ts";
import type { Arena } from "../../../src/protocol/vocabulary.ts";
import { route } from "../api.ts";

export const usePool = (arena: Arena) => useQuery(route<PoolList>(`/pool?arena=${arena}`));

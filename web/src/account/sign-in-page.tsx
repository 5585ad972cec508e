import { Navigate } from "@tanstack/react-router";
import { requires } from "./requires.tsx";

export const SignInPage = requires("voter", () => <Navigate to="/" replace />);
